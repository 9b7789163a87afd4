"""Every named CADNN variant against the plain network, with validation accuracy by epoch."""

import fashion
from common import flags, over_seeds, resumed, save, sized

MLP_VARIANTS = ("plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep")

if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, cnn_epochs=3)
    cnn = {"backbone": "cnn", "epochs": settings.cnn_epochs}
    variants = {f"mlp {name}": {"architecture": name} for name in MLP_VARIANTS}
    variants |= {f"mlp {name} faithful": {"architecture": name, "faithful": True} for name in ("cadnn", "deep")}
    variants |= {"cnn plain": {"architecture": "plain", **cnn}, "cnn cadnn": cnn}
    variants["cnn cadnn faithful"] = {"faithful": True, **cnn}
    results = resumed("cadnn_variants", settings)
    names = sized(list(variants), ["mlp plain", "mlp incomplete-free", "mlp deep faithful", "cnn cadnn"])
    for name in [name for name in names if name not in results]:

        def run(seed: int, options: dict = variants[name]) -> dict:
            explainer = fashion.fit(seed, **options)
            return {**fashion.scores(explainer), "curve": fashion.curve(explainer)}

        results[name] = over_seeds(settings.seeds, run)
        save("cadnn_variants", settings, results)
