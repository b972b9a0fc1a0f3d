"""An estimator's parameters, as scikit-learn expects them, and the settings that they stand for."""

import inspect
import json
import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from ._source import Recipe

Self = TypeVar("Self", bound="Parameters")


class Parameters:
    def __init__(
        self,
        model: str = "sshpool",
        *,
        epochs: int | None = None,
        ensemble: int | None = None,
        metric: str | None = None,
        threshold: str | None = None,
        time_budget: float | None = None,
        target: str | list[str] | None = None,
        config: str | os.PathLike[str] = "default",
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        backend: str | None = None,
        threads: int | None = None,
        hold_out_test: bool | None = None,
        shared_nodes: bool | None = None,
        skip_bad: bool = False,
        verbose: bool | None = None,
    ) -> None:
        """What is None is left to the config.

        Args:
            model: One of `sshpool.MODELS`. "auto" combines several, for the best answer without tuning.
            epochs: How often a network sees each training graph.
            ensemble: So many fits are averaged.
            metric: What chooses the epoch, such as "auc".
            threshold: A metric, such as "balanced-accuracy", for which to choose the decision threshold.
            time_budget: The seconds that the fit may take.
            target: The column or columns to learn, if `fit` gets no `y`.
            config: A preset, or a TOML file.
            settings: Dotted keys, as `--set` takes them: `{"model.width": 64}`.
            seed: Draws the weights and the batches. It is 0 unless the config has another.
            random_state: scikit-learn's name for `seed`.
            backend: "cpu", "ndarray" or "wgpu".
            threads: By default one for each core. They change no result.
            hold_out_test: Whether test graphs are kept out of the fit, as on the command line. By default they
                are for a path, and not for graphs in memory. A tenth always validates.
            shared_nodes: Whether row i is the same node in all matrices. By default it is if they are dense,
                of one size, and have other numbers than 0 and 1.
            skip_bad: A molecule that cannot be read gets a warning, and NaN for its predictions.
            verbose: True prints each epoch, and False nothing. By default a long fit shows its progress.
        """
        self.model = model
        self.epochs = epochs
        self.ensemble = ensemble
        self.metric = metric
        self.threshold = threshold
        self.time_budget = time_budget
        self.target = target
        self.config = config
        self.settings = settings
        self.seed = seed
        self.random_state = random_state
        self.backend = backend
        self.threads = threads
        self.hold_out_test = hold_out_test
        self.shared_nodes = shared_nodes
        self.skip_bad = skip_bad
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: Self, **params: Any) -> Self:
        """Changes arguments of the constructor. `settings__model__width` changes the setting `model.width`."""
        known = self.get_params()
        for name in sorted(params, key=lambda name: "__" in name):
            if name.startswith("settings__"):
                key = name.removeprefix("settings__").replace("__", ".")
                self.settings = {**(self.settings or {}), key: params[name]}
            elif name in known:
                setattr(self, name, params[name])
            else:
                raise ValueError(f"Invalid parameter {name!r} for {type(self).__name__}; it has {', '.join(known)}")
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [f"{key}={value!r}" for key, value in self.get_params().items() if value is not defaults[key].default]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _recipe(self, implied: Mapping[str, Any], is_path: bool, is_regressor: bool) -> Recipe:
        """The user's own settings override those that the input implies."""
        named = {
            "train.epochs": self.epochs,
            "model.ensemble": self.ensemble,
            "train.metric": self.metric,
            "train.threshold": self.threshold,
            "train.time_budget": self.time_budget,
            "study.seed": self._seed(),
            "backend": self.backend,
            "data.skip_bad": self.skip_bad or None,
        }
        settings = {**implied, **(self.settings or {})}
        settings |= {key: value for key, value in named.items() if value is not None}
        texts = [(key, json.dumps(value, default=_plain, allow_nan=False)) for key, value in settings.items()]
        holds_out_test = is_path if self.hold_out_test is None else bool(self.hold_out_test)
        return Recipe(self.model, os.fspath(self.config), texts, self._threads(), holds_out_test, is_regressor)

    def _seed(self) -> int | None:
        if self.seed is not None and self.random_state is not None:
            raise ValueError("`seed` and `random_state` mean the same; give only one")
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31 - 1))
        return self.seed if self.random_state is None else self.random_state

    def _threads(self) -> int | None:
        if self.threads is not None and not (isinstance(self.threads, Integral) and 1 <= self.threads <= 1024):
            raise ValueError(f"threads is {self.threads!r}, but must be from 1 to 1024, or None for all cores")
        return self.threads


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as a grid search makes them, and paths."""
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)
