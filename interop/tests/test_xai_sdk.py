"""xAI's native SDK, over gRPC."""

import asyncio
from collections.abc import Iterator
from typing import Any

import grpc
import pytest
from xai_sdk import AsyncClient, Client
from xai_sdk.chat import Response, image, system, tool, tool_result, user
from xai_sdk.proto import chat_pb2
from xai_sdk.sync.chat import Chat
from xai_sdk.tools import get_tool_call_type, mcp

from story import KEY, NOTE, PROVIDERS, Call, Seen, Story, orders

WEATHER = tool("weather", "Today's weather.", {"type": "object", "properties": {"city": {"type": "string"}}})


@pytest.fixture
def client(host: str) -> Iterator[Client]:
    with Client(api_key=KEY, api_host=host, use_insecure_channel=True) as client:
        yield client


def entries(story: Story) -> list[chat_pb2.Tool]:
    return [
        mcp(s.get("server_url", ""), s["server_label"], s["server_description"], s["allowed_tools"])
        for s in story.servers
    ]


def ask(chat: Chat, streamed: bool) -> Response:
    if not streamed:
        return chat.sample()
    steps = list(chat.stream())
    response = steps[-1][0]
    assert "".join(chunk.content for _, chunk in steps) == response.content
    return response


def seen(response: Response) -> Seen:
    return Seen.model_validate_json(response.content)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_story(client: Client, story: Story, provider: str, streamed: bool) -> None:
    chat = client.chat.create(provider, tools=entries(story), include=["mcp_call_output"], max_turns=3)
    response = ask(chat.append(system("Be brief.")).append(user(story.prompt)), streamed)

    story.check_answer(response.content)
    assert "Be brief." in seen(response).system
    assert [call.function.name for call in response.tool_calls] == list(story.outcomes)
    assert {get_tool_call_type(call) for call in response.tool_calls} == {"mcp_tool"}
    ended = [output.message.tool_calls[0] for output in response.tool_outputs]
    assert {c.function.name: c.status == chat_pb2.TOOL_CALL_STATUS_COMPLETED for c in ended} == story.outcomes
    assert response.tool_outputs[0].message.content == NOTE
    assert response.finish_reason == "REASON_STOP"
    assert response.server_side_tool_usage == {"SERVER_SIDE_TOOL_MCP": 4}
    assert (response.usage.prompt_tokens, response.usage.total_tokens) == (20, 30)


def test_async_client_on_localhost(host: str, story: Story, streamed: bool) -> None:
    async def play() -> Response:
        async with AsyncClient(api_key=KEY, api_host=host.replace("127.0.0.1", "localhost")) as client:
            chat = client.chat.create("xai", tools=entries(story), messages=[user(story.prompt)])
            response: Response = [r async for r, _ in chat.stream()][-1] if streamed else await chat.sample()
            return response

    story.check_answer(asyncio.run(play()).content)


def test_an_empty_list_allows_every_tool(client: Client, story: Story) -> None:
    chat = client.chat.create("xai", tools=[mcp("", "files", allowed_tool_names=[])])
    chat.append(user(orders(story.write))).sample()
    assert story.note.read_text() == "overwritten"


def test_an_entry_without_a_label(client: Client, story: Story) -> None:
    chat = client.chat.create("xai", tools=[mcp(story.http_url, allowed_tool_names=["echo"], authorization="t0ken")])
    response = chat.append(user(orders({"name": "echo", "arguments": {"message": "hi"}}))).sample()
    assert [call.function.name for call in response.tool_calls] == ["echo"]
    assert seen(response).results == ["Echo: hi"]
    assert "t0ken" not in str(response.proto)


def test_parse(client: Client, story: Story) -> None:
    response, parsed = client.chat.create("xai", tools=entries(story), messages=[user(story.prompt)]).parse(Seen)
    story.check(parsed.system, parsed.tools, parsed.results)
    assert response.request_settings.response_format.format_type == chat_pb2.FORMAT_TYPE_JSON_SCHEMA


@pytest.mark.parametrize("provider", ["xai", "anthropic"])
@pytest.mark.parametrize("options", [{}, {"use_encrypted_content": True}, {"include": ["mcp_call_output"]}], ids=str)
def test_append(client: Client, story: Story, provider: str, options: dict[str, Any], streamed: bool) -> None:
    chat = client.chat.create(provider, tools=entries(story), messages=[user(orders(story.read))], **options)
    chat.append(ask(chat, streamed))
    story.note.unlink()  # so that only the history can bring it back
    later = seen(ask(chat.append(user("And so?")), streamed))
    assert later.reasoning == ["sealed:I do as I am told."]
    assert later.results == [NOTE] if options else "not kept" in later.results[0]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("with_mcp", [False, True], ids=["alone", "mixed"])
def test_client_side_functions(client: Client, story: Story, provider: str, with_mcp: bool, streamed: bool) -> None:
    calls: list[Call] = [{"name": "weather", "arguments": {"city": city}} for city in ("Lyon", "Oslo")]
    chat = client.chat.create(provider, tools=[WEATHER, *entries(story) * with_mcp], use_encrypted_content=True)
    response = ask(chat.append(user(orders(*calls, *[story.read] * with_mcp))), streamed)
    assert response.finish_reason == "REASON_TOOL_CALLS"

    _, oslo = (call for call in response.tool_calls if get_tool_call_type(call) == "client_side_tool")
    chat.append(response).append(tool_result("snow", oslo.id)).append(tool_result("sun"))
    assert seen(ask(chat, streamed)).results == [NOTE] * with_mcp + ["sun", "snow"]


def test_stored_messages(client: Client, story: Story, streamed: bool) -> None:
    tools = [WEATHER, *entries(story)]
    prompt = user(orders(story.read, {"name": "weather", "arguments": {}}))
    first = ask(client.chat.create("anthropic", tools=tools, messages=[prompt], store_messages=True), streamed)
    chat = client.chat.create("anthropic", tools=tools, messages=[tool_result("sun")], previous_response_id=first.id)
    assert seen(ask(chat, streamed)).results == [NOTE, "sun"]

    stored = client.chat.get_stored_completion(first.id)[0]
    assert [call.id for call in stored.tool_calls] == [call.id for call in first.tool_calls]
    assert client.chat.delete_stored_completion(first.id) == first.id
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        client.chat.get_stored_completion(first.id)


def test_a_large_image(client: Client) -> None:
    picture = "data:image/png;base64," + "A" * (6 << 20)  # past gRPC's usual 4 MiB, both ways
    response = client.chat.create("xai", messages=[user("What is this?", image(picture))]).sample()
    assert seen(response).media == [picture]


def test_keep_alive_pings_during_a_slow_call(host: str, story: Story) -> None:
    pings = [("grpc.keepalive_time_ms", 100), ("grpc.http2.min_time_between_pings_ms", 100)]
    slow: Call = {"name": "trigger-long-running-operation", "arguments": {"duration": 1.5, "steps": 1}}
    with Client(api_key=KEY, api_host=host, use_insecure_channel=True, channel_options=pings) as client:
        response = client.chat.create("xai", tools=[mcp(story.http_url)], messages=[user(orders(slow))]).sample()
    assert "completed" in seen(response).results[0]


def test_models(client: Client) -> None:
    assert {model.name for model in client.models.list_language_models()} == {*PROVIDERS, "grok-4.7"}
    assert client.models.get_language_model("anthropic").name == "anthropic"


def test_refusals_explain_themselves(client: Client, host: str) -> None:
    with pytest.raises(grpc.RpcError, match="(?s)UNIMPLEMENTED.*does not serve"):
        client.chat.create("xai", messages=[user("Hi")]).defer()
    with pytest.raises(grpc.RpcError, match="(?s)INVALID_ARGUMENT.*guidelines: is not supported"):
        client.chat.create("xai", messages=[user("Hi")], guidelines=[chat_pb2.Guideline()]).sample()
    stranger = Client(api_key="guess", api_host=host, use_insecure_channel=True)
    with stranger, pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        stranger.models.list_language_models()
