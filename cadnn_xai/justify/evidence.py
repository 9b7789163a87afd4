"""What tests have shown of an explainer, as each of its explanations carries it."""

from ..manifest import Evidence

FOLLOWS, IGNORES = 0.9, 0.5
REFUTATIONS = {"aligned": "the network does not see it", "used": "the class does not depend on it"}


def untested() -> Evidence:
    return {"follow_rate": None, "refuted": {}}


def caveat(evidence: Evidence) -> str:
    """Whether the reasons are the cause of the prediction."""
    if (rate := evidence["follow_rate"]) is None:
        return "These reasons fit the prediction. No test has shown that they caused it."
    opening = f"In an audit, the class followed changed concepts {int(100 * rate)}% of the time"
    if rate >= FOLLOWS:
        return f"{opening}."
    return f"{opening}, so {'these reasons are not its cause' if rate < IGNORES else 'it has other causes too'}."
