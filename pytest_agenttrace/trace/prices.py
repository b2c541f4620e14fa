"""List prices of model calls, from the table that ships inside genai-prices."""

from pytest_agenttrace.errors import MissingEvidence


def price(model: str | None, input_tokens: int, output_tokens: int, cached_tokens: int) -> float:
    import genai_prices

    if not model:
        raise MissingEvidence("A model call does not name its model, so it has no price.")
    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=min(cached_tokens, input_tokens),
    )
    # Gateways put the provider before the name: "openai/gpt-4o".
    for name in (model, model.rpartition("/")[2]):
        try:
            return float(genai_prices.calc_price(usage, name).total_price)
        except LookupError:
            continue
    raise MissingEvidence(
        f"genai-prices has no price for the model {model!r}. "
        "Upgrade that package, or assert on usage.total_tokens."
    )
