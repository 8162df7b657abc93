"""The Responses clients of TypeScript and Go."""

import pytest

import rig
from story import KEY, Question, Reply, Story

OPENAI_CLIENTS = {"typescript": rig.node("openai.ts"), "go": [str(rig.CACHE / "bin/go-client"), "openai"]}


def question(base_url: str, model: str, story: Story, streamed: bool) -> Question:
    return Question(base_url=base_url, key=KEY, model=model, input=story.prompt, stream=streamed, servers=story.servers)


@pytest.mark.parametrize("language", OPENAI_CLIENTS)
@pytest.mark.parametrize("prefix", ["/v1", "/openai/v1"])
def test_openai(host: str, story: Story, language: str, prefix: str, streamed: bool) -> None:
    reply: Reply = rig.report_of(OPENAI_CLIENTS[language], question(f"http://{host}{prefix}", "xai", story, streamed))
    story.check_answer(reply["text"])
    assert reply["calls"] == story.outcomes
    assert reply["approved"] == [name for name, allowed in story.outcomes.items() if allowed and prefix != "/v1"]


@pytest.mark.parametrize("provider", ["xai", "anthropic"])
def test_ai_sdk(host: str, story: Story, provider: str, streamed: bool) -> None:
    reply = rig.report_of(rig.node("ai-sdk.ts"), question(f"http://{host}/v1", provider, story, streamed))
    story.check_answer(reply["text"])
    assert reply["call_count"] == len(story.calls)
