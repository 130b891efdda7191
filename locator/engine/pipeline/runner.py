"""One frame in, one result out."""

import numpy as np

from .. import storage
from ..frames import Frame, to_dbm
from ..results import Health, Result, Target, View
from .model import VERSION, SiteModel

SIDE = 32


class Pipeline:
    def __init__(self, model: SiteModel, state: bytes | None = None) -> None:
        self.model = model
        nodes = model.positions
        low, high = nodes.min(axis=0), nodes.max(axis=0)
        self.extent = (float(low[0]), float(low[1]), float(high[0]), float(high[1]))
        axes = np.linspace(low, high, SIDE)
        self.points = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
        reach = np.linalg.norm(self.points[:, None] - nodes, axis=2)
        lengths = np.linalg.norm(nodes[:, None] - nodes, axis=2)
        excess = reach[:, :, None] + reach[:, None] - lengths
        shadow = np.exp(-excess / 0.05).reshape(SIDE**2, -1).astype(np.float32)
        self.shadow = shadow / np.sqrt((shadow**2).sum(axis=1, keepdims=True) + 4)
        self.rss = storage.load(state, VERSION)[1]["rss"] if state else model.vacant

    def _change(self) -> np.ndarray:
        return np.nan_to_num(self.rss - self.model.vacant).mean(axis=0)

    def _image(self) -> np.ndarray:
        change = self._change().ravel()
        return self.shadow @ -change / (change.std() + 1)

    def step(self, frame: Frame) -> Result:
        self.rss = to_dbm(frame.rss)
        image = self._image()
        presence = float(1 / (1 + np.exp(2 * (5 - image.max()))))
        x, y = self.points[image.argmax()].tolist()
        targets = (Target(1, x, y, 0.3, presence),) if presence > 0.5 else ()
        return Result(frame.time, targets, presence, Health())

    def view(self) -> View:
        heat = np.clip(self._image() / 10, 0, 1).reshape(SIDE, SIDE)
        rss = np.fmax.reduce(self.rss)
        return View(heat, self.extent, rss, self._change(), np.isfinite(rss).astype(np.float32))

    def save(self) -> bytes:
        return storage.dump(VERSION, {}, {"rss": self.rss})
