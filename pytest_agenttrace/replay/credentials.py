"""Stand-ins for the credentials that SDKs demand before they will make any request."""

import os
import re

# Each variable, and the other credentials that it would outrank if it were set.
_RIVALS = {
    "OPENAI_API_KEY": (),
    "AZURE_OPENAI_API_KEY": ("AZURE_OPENAI_AD_TOKEN",),
    "AZURE_API_KEY": ("AZURE_AD_TOKEN",),
    "ANTHROPIC_API_KEY": ("ANTHROPIC_AUTH_TOKEN",),
    "GEMINI_API_KEY": ("GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
    "MISTRAL_API_KEY": (),
    "GROQ_API_KEY": (),
    "OPENROUTER_API_KEY": (),
    # Bedrock's own key: general AWS credentials would shadow those that the agent's tools use.
    "AWS_BEARER_TOKEN_BEDROCK": ("AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
}


def placeholder_keys() -> dict[str, str]:
    """The environment variables to set while nothing may be sent. An empty one counts as unset."""
    return {
        name: "agenttrace-replay-placeholder"
        for name, rivals in _RIVALS.items()
        if not any(map(os.environ.get, (name, *rivals)))
    }


def missing_key(error: str) -> str | None:
    """The unset variable that an SDK's error asks for. Anthropic's does not name it."""
    error = error.replace("Could not resolve authentication method", "ANTHROPIC_API_KEY")
    return next((name for name in placeholder_keys() if re.search(rf"\b{name}\b", error)), None)
