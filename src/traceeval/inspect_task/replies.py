"""Reads Inspect's model output as the reply that our own clients would have seen."""

from inspect_ai.model import ContentReasoning, ContentText, ModelOutput

from traceeval.models import Ending, Reply


def as_reply(output: ModelOutput) -> Reply:
    """Converts Inspect's output to a `Reply`, telling a cut-off, too long or filtered one from an answer."""
    if output.empty:
        return Reply(ending=Ending.ERROR, detail="The sample ended with no reply.")
    text = _text(output)
    # Providers pass off a refused request as output, with the error for its text.
    spoke = bool(output.usage and output.usage.output_tokens)
    details = output.choices[0].stop_details
    match output.stop_reason:
        case "model_length" if not spoke:
            return Reply(ending=Ending.TOO_LONG, detail=text)
        case "model_length" | "max_tokens":
            return Reply(text, Ending.TRUNCATED)
        case "content_filter" if not (spoke and details and details.type == "refusal"):
            return Reply(text, Ending.ERROR, detail="A content filter stopped it.")
    return Reply(text)


def _text(output: ModelOutput) -> str:
    """Joins a reply's blocks. `output.completion` would put a line break between them, even inside a name."""
    content = output.message.content
    if isinstance(content, str):
        return content
    parts = []
    for block in content:
        if isinstance(block, ContentText) and not block.refusal:
            parts.append(block.text)
        elif isinstance(block, ContentReasoning) and block.internal == "think":
            # Inspect cut this out of the text, and the paper's parser reads it.
            parts.append(f"<think>\n{block.reasoning}\n</think>\n")
    return "".join(parts)
