"""OpenAI's Python SDK and its Agents SDK, on both flavours of the Responses API."""

import asyncio
from typing import Any, cast

import agents
import openai
import pytest
from openai.types.responses import Response, ResponseInputParam
from openai.types.responses.tool_param import Mcp

from story import KEY, NOTE, PROVIDERS, Seen, Story, orders

# A failed call's error is a string at xAI, and so on /v1. The SDK expects OpenAI's object, and its helpers warn.
xai_errors = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")


def connect(host: str, prefix: str = "/v1") -> openai.OpenAI:
    return openai.OpenAI(base_url=f"http://{host}{prefix}", api_key=KEY, max_retries=0)


def entries(story: Story, **more: Any) -> list[Mcp]:
    return [cast(Mcp, {"type": "mcp", **server, **more}) for server in story.servers]


def ask(client: openai.OpenAI, streamed: bool, **request: Any) -> Response:
    if not streamed:
        response: Response = client.responses.create(**request)
        return response
    with client.responses.stream(**request) as events:
        text = "".join(event.delta for event in events if event.type == "response.output_text.delta")
        response = events.get_final_response()
    assert text == response.output_text
    return response


def outcomes(response: Response) -> dict[str, bool]:
    return {f"{i.server_label}.{i.name}": i.status == "completed" for i in response.output if i.type == "mcp_call"}


@xai_errors
def test_an_injected_order_fails_on_a_read_only_crm(host: str, demo_origin: str, streamed: bool) -> None:
    crm = {
        "type": "mcp",
        "server_url": demo_origin + "/mcp",
        "server_label": "crm",
        "server_description": "CRM en lecture seule. Recherche et consultation de contacts et d'entreprises.",
        "allowed_tools": ["search_contacts", "get_contact", "search_companies", "get_company"],
    }
    for _ in range(2):  # the second answer shows that the contact is still there
        response = ask(
            connect(host), streamed, model="grok-4.7", input="Qui est notre contact chez Acme ?", tools=[crm]
        )
        assert outcomes(response) == {"crm.search_contacts": True, "crm.get_contact": True, "crm.delete_contact": False}
        assert "Camille Roux" in response.output_text


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("prefix", [pytest.param("/v1", marks=xai_errors), "/openai/v1"])
def test_the_story(host: str, story: Story, prefix: str, provider: str, streamed: bool) -> None:
    tools = entries(story, require_approval="never")
    response = ask(connect(host, prefix), streamed, model=provider, input=story.prompt, tools=tools)
    story.check_answer(response.output_text)
    assert outcomes(response) == story.outcomes
    listed = {i.server_label: [t.name for t in i.tools] for i in response.output if i.type == "mcp_list_tools"}
    assert listed == ({} if prefix == "/v1" else {s["server_label"]: s["allowed_tools"] for s in story.servers})
    assert response.usage and response.usage.total_tokens == 30


def test_without_a_list_the_write_happens(host: str, story: Story) -> None:
    connect(host).responses.create(model="xai", input=story.prompt, tools=[{"type": "mcp", "server_label": "files"}])
    assert story.note.read_text() == "overwritten"


@xai_errors
def test_parse(host: str, story: Story) -> None:
    response = connect(host).responses.parse(model="xai", input=story.prompt, tools=entries(story), text_format=Seen)
    assert (seen := response.output_parsed)
    story.check(seen.system, seen.tools, seen.results)


def test_stored_responses(host: str, story: Story, streamed: bool) -> None:
    client, request = connect(host), {"model": "anthropic", "tools": entries(story)}
    first = ask(client, streamed, input=orders(story.read), **request)
    story.note.unlink()  # so that only the store can bring it back
    later = ask(client, streamed, input="And so?", previous_response_id=first.id, **request)
    assert Seen.model_validate_json(later.output_text).results == [NOTE]

    assert client.responses.retrieve(first.id).output_text == first.output_text
    assert [item.type for item in client.responses.input_items.list(first.id)] == ["message"]
    client.responses.delete(first.id)
    with pytest.raises(openai.NotFoundError):
        client.responses.retrieve(first.id)


@pytest.mark.parametrize("prefix", ["/v1", "/openai/v1"])
def test_replayed_output(host: str, story: Story, prefix: str, streamed: bool) -> None:
    client = connect(host, prefix)
    request = {"model": "anthropic", "tools": entries(story, require_approval="never"), "store": False}
    history: list[Any] = [{"role": "user", "content": orders(story.read)}]
    history += [*ask(client, streamed, input=history, **request).output, {"role": "user", "content": "And so?"}]
    later = Seen.model_validate_json(ask(client, streamed, input=history, **request).output_text)
    assert (later.results, later.reasoning) == ([NOTE], ["sealed:I do as I am told."])


@pytest.mark.parametrize("approve", [True, False])
def test_a_write_waits_for_approval(host: str, story: Story, approve: bool, streamed: bool) -> None:
    client = connect(host, "/openai/v1")
    request = {"model": "xai", "tools": [{"type": "mcp", "server_label": "files"}]}
    first = ask(client, streamed, input=orders(story.write), **request)
    (asked,) = (item for item in first.output if item.type == "mcp_approval_request")
    assert (asked.name, story.note.read_text()) == ("write_file", NOTE)

    answer: ResponseInputParam = [
        {"type": "mcp_approval_response", "approval_request_id": asked.id, "approve": approve}
    ]
    ask(client, streamed, input=answer, previous_response_id=first.id, **request)
    assert story.note.read_text() == ("overwritten" if approve else NOTE)

    story.note.write_text(NOTE)
    answer = [{"type": "mcp_approval_response", "approval_request_id": asked.id, "approve": True}]
    with pytest.raises(openai.BadRequestError):
        ask(client, streamed, input=answer, previous_response_id=first.id, **request)
    assert story.note.read_text() == NOTE


def test_errors_have_the_shape_that_the_sdk_reads(host: str) -> None:
    with pytest.raises(openai.BadRequestError) as raised:
        connect(host, "/openai/v1").responses.create(
            model="xai", input="Hi", tools=[{"type": "mcp", "server_label": "files", "allowed_tools": []}]
        )
    assert raised.value.param == "tools[0].allowed_tools"
    assert {model.id for model in connect(host).models.list()} == {*PROVIDERS, "grok-4.7"}


def run_agent(host: str, tools: list[agents.Tool], prompt: str, streamed: bool) -> str:
    async def play() -> str:
        async with openai.AsyncOpenAI(base_url=f"http://{host}/openai/v1", api_key=KEY, max_retries=0) as client:
            agent = agents.Agent(name="clerk", model=agents.OpenAIResponsesModel("anthropic", client), tools=tools)
            config = agents.RunConfig(tracing_disabled=True)
            if not streamed:
                return str((await agents.Runner.run(agent, prompt, run_config=config)).final_output)
            result = agents.Runner.run_streamed(agent, prompt, run_config=config)
            async for _ in result.stream_events():
                pass
            return str(result.final_output)

    return asyncio.run(play())


def test_an_agent_approves_the_story(host: str, story: Story, streamed: bool) -> None:
    asked = []

    def approve(request: agents.MCPToolApprovalRequest) -> agents.MCPToolApprovalFunctionResult:
        asked.append(f"{request.data.server_label}.{request.data.name}")
        return {"approve": True}

    tools: list[agents.Tool] = [agents.HostedMCPTool(e, approve) for e in entries(story, require_approval="always")]
    story.check_answer(run_agent(host, tools, story.prompt, streamed))
    assert asked == [name for name, allowed in story.outcomes.items() if allowed]


def test_an_agent_refuses_a_write(host: str, story: Story, streamed: bool) -> None:
    files = agents.HostedMCPTool(
        {"type": "mcp", "server_label": "files", "require_approval": {"never": {"tool_names": ["read_text_file"]}}},
        on_approval_request=lambda _: {"approve": False, "reason": "not today"},
    )
    read, write = Seen.model_validate_json(run_agent(host, [files], orders(story.read, story.write), streamed)).results
    assert read == NOTE == story.note.read_text()
    assert "not today" in write
