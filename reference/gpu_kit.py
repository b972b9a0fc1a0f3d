#!/usr/bin/env python3
"""Checks every device of this machine, and times an epoch of `paper` on each beside PyTorch.

It runs from the bundle that `cargo xtask gpu-kit` makes, and prints Markdown. PyTorch and NumPy
are used if this Python has them.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent
BINARY = KIT / "sshpool-train"


def output(*words: str | Path) -> str | None:
    """A command's stdout; None if it fails, in which case the end of its stderr is shown."""
    ended = subprocess.run(words, capture_output=True, text=True, check=False)
    if ended.returncode == 0:
        return ended.stdout
    print("Skipped:", *ended.stderr.strip().splitlines()[-1:], file=sys.stderr)
    return None


def data_sets(scratch: Path) -> list[tuple[Path, Path]]:
    """Each set's zip and folds. The generated set comes as a folder, and gets both here."""
    far, folds = scratch / "far.zip", scratch / "far.json"
    with zipfile.ZipFile(far, "w") as archive:
        for file in (KIT / "data/far").iterdir():
            lines = file.read_text().splitlines()
            if file.name.endswith("_labels.txt"):
                # The peer reads only labels that are numbers.
                labels = sorted(set(lines))
                lines = [str(labels.index(line)) for line in lines]
            archive.writestr(f"far/{file.name}", "\n".join(lines) + "\n")
    selection = {"train": list(range(480)), "validation": list(range(480, 540))}
    folds.write_text(json.dumps([{"test": list(range(540, 600)), "model_selection": [selection]}]))
    return [(far, folds)] + [(file, file.with_suffix(".json")) for file in sorted(KIT.glob("data/*.zip"))]


def our_epoch(backend: str, dataset: Path, folds: Path, out: Path) -> float | None:
    """The difference between a long fit and a short one, which leaves out compiling the kernels."""
    seconds = []
    # The first fit only fills the driver's cache of compiled kernels.
    for epochs in (1, 2, 12):
        options = f"--config paper --epochs {epochs} --backend {backend} --threads 1 --force --json"
        said = output(BINARY, *options.split(), "--dataset", dataset, "--splits", folds, "--out", out)
        if said is None:
            return None
        seconds.append(float(json.loads(said)["seconds"]))
    return (seconds[2] - seconds[1]) / 10


def torch_epoch(device: str, dataset: Path, folds: Path) -> float | None:
    said = output(sys.executable, KIT / "sshpool_torch.py", "time", dataset, folds, "--device", device)
    return None if said is None else float(said)


def row(dataset: Path, who: str, seconds: float | None, peer: float | None) -> None:
    time = "not run" if seconds is None else f"{1000 * seconds:.1f} ms"
    ratio = "" if seconds is None or peer is None else f"{peer / seconds:.2f}"
    print(f"| {dataset.stem} | {who} | {time} | {ratio} |", flush=True)


def real_gpus(report: dict[str, Any]) -> list[str]:
    """Each device that passed its check, as `--backend` names it. Timing software would mislead."""
    names = [f"{kind['name']}:{at}" for kind in report["backends"] for at in range(len(kind["devices"]))]
    chosen = []
    for name, check in zip(names, report["checks"], strict=True):
        software = ", in software" if check["software"] else ""
        print(f"- {name}, {check['device']}{software}: {'passed' if check['passed'] else 'FAILED'}")
        for trial in check["trials"]:
            if not trial["passed"]:
                print(f"  - {trial['name']}: {trial['error'] or trial['difference']}")
        if check["passed"] and not check["software"] and check["device"] != "the CPU":
            chosen.append(name)
    return chosen


def main() -> int:
    checked = subprocess.run([BINARY, "backends", "--check", "--json"], stdout=subprocess.PIPE, check=False)
    report = json.loads(checked.stdout)
    print(f"sshpool {report['version']}\n")
    gpus = real_gpus(report)
    if not gpus:
        print("\nNo real GPU passed, so none is timed.")
    print("\n| Data set | An epoch on | Time | Speed-up over PyTorch on that kind of device |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for dataset, folds in data_sets(Path(folder)):
            for device, backends in [("cpu", ["cpu"])] + [("cuda", gpus)] * bool(gpus):
                peer = torch_epoch(device, dataset, folds)
                row(dataset, f"PyTorch, {device}", peer, None)
                for backend in backends:
                    row(dataset, backend, our_epoch(backend, dataset, folds, Path(folder) / "fit"), peer)
    return checked.returncode


if __name__ == "__main__":
    sys.exit(main())
