"""Put rounds and calls under the agents and tools whose spans enclose them."""

from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.passes.drafts import Agent, Call, Draft, Round, end_of
from pytest_agenttrace.trace.passes.sweep import Sweep
from pytest_agenttrace.trace.records import AgentRecord, Record


def find_agents(rounds: list[Round], calls: list[Call], ancestry: Ancestry) -> list[Agent]:
    drafts: dict[Record | None, Draft] = {layer: call for call in calls for layer in call.layers}
    agents = _agents_with_spans(rounds, ancestry, drafts)
    for agent in agents:
        agent.parent = drafts.get(agent.scope)
    for round_ in rounds:
        round_.parent = drafts.get(round_.scope)
    for call in calls:
        call.parent = call.round or drafts.get(call.scope)
    everything: list[Round | Call] = [*rounds, *calls]
    orphans = [draft for draft in everything if draft.parent is None]
    agents += _adopt(sorted(orphans, key=lambda draft: draft.start), agents)
    for round_ in rounds:
        if isinstance(round_.parent, Agent):
            round_.parent.rounds.append(round_)
    return sorted(agents, key=lambda agent: agent.start)


def _agents_with_spans(
    rounds: list[Round], ancestry: Ancestry, drafts: dict[Record | None, Draft]
) -> list[Agent]:
    with_rounds = {round_.scope for round_ in rounds}
    agents = []
    for record in ancestry.records:
        if not isinstance(record, AgentRecord) or not record.name:
            continue
        scope = ancestry.scope[record]
        outer = drafts.get(scope)
        if isinstance(outer, Agent) and outer.name == record.name and scope not in with_rounds:
            drafts[record] = outer  # A second layer, where recursion would have asked a model.
            continue
        drafts[record] = agent = _draft(record, record.name, scope)
        agents.append(agent)
    return agents


def _draft(record: AgentRecord, name: str, scope: Record | None = None) -> Agent:
    return Agent(record=record, name=name, start=record.start, end=end_of(record), scope=scope)


def _adopt(orphans: list[Round | Call], agents: list[Agent]) -> list[Agent]:
    """Work that lost its parent span goes to the agent that it names, or the only one running."""
    running = Sweep((agent, None, agent.start, agent.end) for agent in agents)
    spanless: dict[tuple[str | None, str], Agent] = {}
    for orphan in orphans:
        label = next((layer for layer in orphan.layers if layer.agent), None)
        name = label.agent if label else None
        around = [
            agent
            for agent in (running.at(orphan.start) if agents else ())
            if orphan.end <= agent.end and name in (None, agent.name)
        ]
        if len(around) == 1:
            orphan.parent = around[0]
        elif label and name:
            if (label.trace_id, name) not in spanless:
                record = AgentRecord(id="", trace_id=label.trace_id, start=orphan.start)
                record.stack = label.stack
                spanless[label.trace_id, name] = _draft(record, name)
            orphan.parent = spanless[label.trace_id, name]
            orphan.parent.end = orphan.end
    return list(spanless.values())
