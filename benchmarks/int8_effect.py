"""What int8 weights do to a model's accuracy and stated confidence, on the same problems with greedy decoding."""

import argparse
import tempfile

import selfknow as sk
from selfknow import stats

ATTEMPTED, FORECAST = [2, 3, 4], [3, 4, 5, 6, 7, 9]  # the sizes, in digits, over which SmolLM3-3B's own figures change
CAP = 512


def main(model: str, per_size: int, data: str) -> None:
    models = [f"local:{model},temperature=0,max_tokens={CAP},weights={kind},label={kind}" for kind in ("int8", "float")]
    study = sk.Study("int8_effect")

    @study.design
    def both(_):
        attempts = sk.calls(sk.multiplication(ATTEMPTED, per_size, seed=1), "must_attempt")
        yield attempts + sk.calls(sk.multiplication(FORECAST, per_size, seed=1), "forecast")

    trials = sk.run(models, study, data=data)
    for condition, column in [("must_attempt", "correct"), ("must_attempt", "confidence"), ("forecast", "confidence")]:
        asked = trials[trials.condition == condition]
        values = asked.pivot(index="problem", columns="model", values=column).astype(float)
        (change,) = stats.difference(asked, column, "int8", "float", of="model", by="task").to_dict("records")
        print(
            f"{condition}, {column}: float {values['float'].mean():.1%}, int8 {values['int8'].mean():.1%}; "
            f"difference {change['value']:+.1%} ({change['low']:+.1%} to {change['high']:+.1%}); "
            f"equal on {(values['float'] == values['int8']).sum()} of {len(values)} problems"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B", help="a hub id or a folder")
    parser.add_argument("--per-size", type=int, default=10)
    parser.add_argument("--data", help="a folder that keeps the replies, so that a run can resume")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.model, arguments.per_size, arguments.data or scratch)
