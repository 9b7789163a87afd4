"""Time and peak memory of whole `map` processes as a folder of PNG trains grows."""

import tempfile
from pathlib import Path

from measuring import cadnn_xai, flags, save

if __name__ == "__main__":
    settings = flags(__doc__, model="models/trains-b/classifier.keras", counts=[5_000, 50_000], seed=0)
    results = {}
    for count in settings.counts:
        with tempfile.TemporaryDirectory() as name:
            data, explainer = Path(name) / "data", Path(name) / "explainer"
            cadnn_xai("data", "trains", "-o", data, "--count", count, "--seed", settings.seed)
            labels = (
                "--data",
                data / "labels.csv",
                "--classes",
                "TypeB",
                "--concepts",
                "PassengerTrain,LongTrain,FreightTrain",
            )
            results[count] = {
                "map": cadnn_xai("map", settings.model, *labels, "-o", explainer),
            }
        save("benchmark_many_images", settings, results)
