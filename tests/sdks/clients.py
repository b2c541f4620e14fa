"""Each real SDK, pointed at a loopback server with a dummy key.

A client is a function of (url, is_async, stream) that gives the SDK's method to call.
"""

import asyncio
import contextlib
import inspect
from functools import partial

import pytest

from tests.sdks import agents

KEY = "dummy-key-0123456789abcdef"
CLAUDE_ON_BEDROCK = "us.anthropic.claude-scripted-v1:0"


def openai_client(url, is_async=False, *, azure=False):
    openai = pytest.importorskip("openai")
    if azure:
        kind = openai.AsyncAzureOpenAI if is_async else openai.AzureOpenAI
        return kind(azure_endpoint=url, api_key=KEY, api_version="2025-04-01-preview")
    return (openai.AsyncOpenAI if is_async else openai.OpenAI)(base_url=f"{url}/v1", api_key=KEY)


def anthropic_client(url, is_async=False, *, cloud=""):
    anthropic = pytest.importorskip("anthropic")
    credentials = {
        "": {"api_key": KEY},
        "Bedrock": {"aws_region": "us-east-1", "aws_access_key": KEY, "aws_secret_key": KEY},
        "Vertex": {"region": "us-east5", "project_id": "billing", "access_token": KEY},
    }
    if cloud == "Bedrock":
        pytest.importorskip("botocore")
    kind = getattr(anthropic, f"{'Async' if is_async else ''}Anthropic{cloud}")
    return kind(base_url=url, **credentials[cloud])


def gemini_client(url):
    genai = pytest.importorskip("google.genai")
    return genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url})


def bedrock_client(url):
    return pytest.importorskip("boto3").client(
        "bedrock-runtime",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id=KEY,
        aws_secret_access_key=KEY,
    )


def _openai_chat(url, is_async, stream, **options):
    streaming = {"stream": True, "stream_options": {"include_usage": True}} if stream else {}
    create = openai_client(url, is_async, **options).chat.completions.create
    return partial(create, model="scripted", **streaming)


def _openai_responses(url, is_async, stream, **options):
    create = openai_client(url, is_async, **options).responses.create
    return partial(create, model="scripted", stream=stream)


def _anthropic(url, is_async, stream, *, cloud="", model="scripted"):
    messages = anthropic_client(url, is_async, cloud=cloud).messages
    return partial(messages.stream if stream else messages.create, model=model)


def _gemini(url, is_async, stream):
    client = gemini_client(url)

    # The client closes its connections when it is collected, so this must hold on to it.
    def generate(**request):
        models = (client.aio if is_async else client).models
        method = models.generate_content_stream if stream else models.generate_content
        return method(model="scripted", **request)

    return generate


def _converse(url, is_async, stream):
    client = bedrock_client(url)
    if stream:
        return lambda **request: client.converse_stream(modelId="scripted", **request)["stream"]
    return partial(client.converse, modelId="scripted")


def _ollama(url, is_async, stream):
    ollama = pytest.importorskip("ollama")
    client = (ollama.AsyncClient if is_async else ollama.Client)(url)
    return partial(client.chat, model="scripted", stream=stream)


def _litellm(url, is_async, stream, *, model, path="", **options):
    litellm = pytest.importorskip("litellm")
    # It keeps clients, whose connections belong to an event loop that has ended.
    litellm.in_memory_llm_clients_cache.flush_cache()
    streaming = {"stream": True, "stream_options": {"include_usage": True}} if stream else {}
    complete = litellm.acompletion if is_async else litellm.completion
    return partial(complete, model=model, api_base=url + path, api_key=KEY, **streaming, **options)


SDKS = {
    "openai-chat": (agents.chat, _openai_chat),
    "azure-chat": (agents.chat, partial(_openai_chat, azure=True)),
    "openai-responses": (agents.responses, _openai_responses),
    "openai-previous-response": (partial(agents.responses, stateful=True), _openai_responses),
    "azure-responses": (agents.responses, partial(_openai_responses, azure=True)),
    "anthropic": (agents.anthropic, _anthropic),
    "anthropic-bedrock": (
        agents.anthropic,
        partial(_anthropic, cloud="Bedrock", model=CLAUDE_ON_BEDROCK),
    ),
    "anthropic-vertex": (agents.anthropic, partial(_anthropic, cloud="Vertex")),
    "gemini": (agents.gemini, _gemini),
    "boto3": (agents.converse, _converse),
    "ollama": (agents.ollama, _ollama),
    "litellm-openai": (agents.chat, partial(_litellm, model="openai/scripted", path="/v1")),
    "litellm-anthropic": (agents.chat, partial(_litellm, model="anthropic/claude-sonnet-4-5")),
    "litellm-gemini": (agents.chat, partial(_litellm, model="gemini/gemini-2.5-flash")),
    "litellm-bedrock": (
        agents.chat,
        partial(
            _litellm, model="bedrock/converse/amazon.nova-pro-v1:0", aws_region_name="us-east-1"
        ),
    ),
    "litellm-ollama": (agents.chat, partial(_litellm, model="ollama_chat/scripted")),
}


def run_agent(sdk, url, *, is_async=False, stream=False, system=agents.SYSTEM):
    """The agent's answer."""
    agent, client = SDKS[sdk]
    steps = agent(system, stream)
    method = client(url, is_async, stream)
    if is_async:
        return asyncio.run(_drive_async(steps, method, stream))
    reply = None
    try:
        while True:
            reply = method(**steps.send(reply))
            if stream:
                with _entered(reply) as chunks:
                    reply = list(chunks)
    except StopIteration as end:
        return end.value


def _entered(stream):
    return contextlib.nullcontext(stream) if hasattr(stream, "__iter__") else stream


async def _drive_async(steps, method, stream):
    reply = None
    try:
        while True:
            reply = method(**steps.send(reply))
            if inspect.isawaitable(reply):
                reply = await reply
            if stream:
                opened = contextlib.nullcontext(reply) if hasattr(reply, "__aiter__") else reply
                async with opened as chunks:
                    reply = [chunk async for chunk in chunks]
    except StopIteration as end:
        return end.value
