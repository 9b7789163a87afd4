import pytest

from cadnn_xai.report.summary import headlines


def run(accuracy):
    return {"class_accuracy": {"value": accuracy, "low": accuracy - 0.02, "high": accuracy + 0.02}, "left_out": 0}


@pytest.mark.parametrize(
    ("accuracies", "ending"),
    [
        ((0.7, 0.8, 0.9), "highest for c (90.0%), and lowest for a (70.0%)."),
        ((0.7, 0.9, 0.9), "highest for b (90.0%) and c (90.0%), and lowest for a (70.0%)."),
        ((0.7, 0.71, 0.9), "highest for c (90.0%), and lowest for a (70.0%) and b (71.0%)."),
        ((0.84, 0.87, 0.9), "highest for c (90.0%), and lowest for a (84.0%)."),
        ((0.88, 0.89, 0.9), "88.0% to 90.0%; the methods' intervals overlap."),
    ],
)
def test_methods_whose_intervals_overlap_share_a_place(accuracies, ending):
    audits = {name: [run(accuracy)] for name, accuracy in zip("abc", accuracies, strict=True)}
    assert headlines(audits)[0] == f"Class accuracy is {ending}"
