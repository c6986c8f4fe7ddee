"""One recurrent network for any room and any number of analog sensors.

Each sensor has a small memory. The room is a grid whose cells have a memory too. Learned maps of each sensor's
geometry carry what the sensors hear onto the grid, and what the grid believes back to the sensors.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, silu

from pirtrack.tracking.perception.layout import CELL_FEATURES, PAIR_FEATURES
from pirtrack.tracking.perception.shapes import MOST_PEOPLE, WINDOW
from pirtrack.training.gated_memory import GatedMemory

SENSOR, CELL, ROOM = 64, 32, 96  # sizes of the three memories
BANDS = 32
MIXED = 64
MAPS = 12
FED_BACK = 8
MARKS = 4  # someone still, moving, just in, just out
COUNTS = MOST_PEOPLE + 1
_CELL_SCALES = torch.tensor([6.0] * 4 + [1, 1, 3] + [6] * MARKS)


class Memory(NamedTuple):
    sensors: Tensor  # (batch, sensor, SENSOR)
    cells: Tensor  # (batch, cell, CELL)
    room: Tensor  # (batch, ROOM)
    people: Tensor  # (batch, COUNTS): probabilities


class Answer(NamedTuple):
    by_cell: Tensor  # (..., cell, 7): logits of the density in its quarters; of whoever is there, velocity and stirring
    marks: Tensor  # (..., cell, MARKS): logits
    people: Tensor  # (..., COUNTS): logits
    moving: Tensor  # (..., COUNTS): logits of the number who are moving
    crossing: Tensor  # (..., 2): logits that someone came in, and went out, in the last second


def blank_memory(batch: int, sensors: int, cells: int) -> Memory:
    shapes = (sensors, SENSOR), (cells, CELL), (ROOM,), (COUNTS,)
    return Memory(*(torch.zeros(batch, *shape) for shape in shapes))


def blank_levels(batch: int, sensors: int) -> Tensor:
    return torch.zeros(batch, sensors, 3 * BANDS)


def follow_levels(levels: Tensor, power: Tensor, usable: Tensor) -> Tensor:
    """Each band's recent log power, its lowest, and its mean under walkers.

    These take minutes to show, further back than gradients reach. The lowest tells someone's sway from the noise.
    """
    recent, floor, loud = levels.split(BANDS, dim=-1)
    recent = recent + 0.08 * usable * (power - recent)
    walked_past = torch.sigmoid(8 * power.mean(-1, keepdim=True) + 2.5) / 200
    return torch.cat([recent, torch.minimum(floor + 2e-4, recent), loud + walked_past * (power - loud)], dim=-1)


def filter_bank(filters: int) -> nn.Linear:
    """Starts as pairs of damped waves in quadrature, from 0.2 to 5 Hz, in a short and a long form."""
    bank = nn.Linear(WINDOW, 2 * filters, bias=False)
    age = torch.arange(WINDOW - 1, -1, -1) / 25
    hertz = 0.2 * 25 ** torch.linspace(0, 1, filters)[:, None]
    span = torch.where(torch.arange(filters)[:, None] % 2 == 0, 0.12, 0.45) / hertz.sqrt()
    envelope = (age + 0.04) * torch.exp(-age / span)
    waves = torch.cat([envelope * torch.cos(6.283 * hertz * age), envelope * torch.sin(6.283 * hertz * age)])
    waves -= envelope.repeat(2, 1) * waves.sum(1, keepdim=True) / envelope.repeat(2, 1).sum(1, keepdim=True)
    bank.weight.data = waves / waves.norm(dim=1, keepdim=True) * 2
    return bank


class Tally(nn.Module):
    """A Bayes filter over the count, whose odds of coming and going, and whose evidence, the room's memory gives.

    A gated memory forgets a count during a pause. Here it stands until something speaks against it.
    """

    steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(ROOM, 64), nn.SiLU(), nn.Linear(64, 3 * COUNTS + 5))
        one_more, one_fewer = (torch.diag(torch.ones(COUNTS - 1), side) for side in (1, -1))
        self.register_buffer("steps", torch.cat([m - m.sum(1).diag() for m in (one_more, one_fewer)], 1), False)

    def forward(self, count: Tensor, room: Tensor, told: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the count, of the number moving, and of a crossing each way."""
        afresh, moving, crossing, evidence, gates = (3 * self.read(room).float()).split(
            [COUNTS, COUNTS, 2, COUNTS, 3], -1
        )
        passing, doubt = torch.sigmoid(gates).split([2, 1], dim=-1)
        with torch.autocast("cpu", enabled=False):
            expected = count + 0.5 * (passing[:, None] @ (count @ self.steps).view(-1, 2, COUNTS))[:, 0]
        prior = torch.log(expected + 1e-5)
        return prior + doubt * (afresh - prior) + 0.1 * evidence + 8 * told, moving, crossing


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bank = filter_bank(BANDS)
        self.hear = nn.Sequential(nn.Linear(6 * BANDS + 10, 128), nn.SiLU(), nn.Linear(128, 96))
        self.maps = nn.Sequential(
            nn.Linear(PAIR_FEATURES, 48), nn.SiLU(), nn.Linear(48, 48), nn.SiLU(), nn.Linear(48, MAPS + 8)
        )
        self.plan = nn.Sequential(nn.Linear(CELL_FEATURES, 32), nn.SiLU(), nn.Linear(32, MIXED))
        self.sensor_kind = nn.Linear(8, 96)
        self.sensor_mix = nn.Linear(SENSOR + MAPS * FED_BACK, 96)
        self.sensor_memory = GatedMemory(96, SENSOR)
        self.tell = nn.Linear(SENSOR, MAPS * MIXED)
        self.spread = nn.Linear(3 * 3 * CELL, MIXED, bias=False)  # a 3 x 3 kernel, kept flat for the optimiser
        self.broadcast = nn.Linear(ROOM, MIXED + 96)
        self.cell_memory = GatedMemory(MIXED, CELL)
        self.cell_answer = nn.Linear(CELL, 7 + MARKS)
        self.room_mix = nn.Linear(ROOM + 2 * CELL + 2 * SENSOR + 2 * COUNTS + MARKS, 128)
        self.room_memory = GatedMemory(128, ROOM)
        self.tally = Tally()
        with torch.no_grad():
            self.get_parameter("maps.4.weight").mul_(4)
            self.cell_memory.weight *= 2
            self.cell_answer.bias[7:] = -1
            self.get_parameter("tally.read.2.bias")[-3:] = -1

    def prepare(self, cells: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What depends on the layout alone: maps (batch, cell, sensor x MAPS), the plan, and each sensor's kind."""
        reach = pairs[..., -1:]
        maps, kinds = (self.maps(pairs) * reach).split([MAPS, 8], dim=-1)
        kinds = self.sensor_kind(kinds.sum(2) / (reach.sum(2) + 1))
        return maps.to(kinds.dtype).transpose(1, 2).flatten(2), self.plan(cells), kinds

    def split_bands(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Each band's waves, and its log power: logarithms let a faint sway count beside a clipped stride."""
        with torch.autocast("cpu", enabled=False):
            waves = self.bank(windows)
        cosines, sines = (waves * waves).split(BANDS, dim=-1)
        return waves, torch.log(cosines + sines + 1e-5) / 4 + 0.8

    def listen(self, windows: Tensor, waves: Tensor, power: Tensor, levels: Tensor) -> Tensor:
        """(..., sensor, 96)."""
        recent, floor, loud = levels.split(BANDS, dim=-1)
        now = [power, waves / (waves.abs() + 0.3), 1.5 * windows[..., -10:].abs()]
        return self.hear(torch.cat([*now, torch.tanh(2 * (recent - floor)), floor + 1, loud], dim=-1))

    def _carry(self, cells: Tensor, plan: Tensor) -> Tensor:
        """(batch, cell, MIXED): what each cell learns from the plan and from its neighbours."""
        kernel = self.spread.weight.view(MIXED, 3, 3, CELL).permute(0, 3, 1, 2)
        grid = cells.view(*plan.shape[:3], CELL).permute(0, 3, 1, 2)
        return (conv2d(grid, kernel, padding=1).permute(0, 2, 3, 1) + plan).flatten(1, 2)

    def step(
        self, memory: Memory, heard: Tensor, usable: Tensor, told: Tensor, maps: Tensor, plan: Tensor
    ) -> tuple[Memory, Answer]:
        """`heard` is listen() plus the sensors' kinds; `usable` is (batch, sensor, 1); `told` is one-hot or zero."""
        sensors, cells, room, count = memory
        batch = cells.shape[0]
        to_cells, to_sensors = self.broadcast(room).split([MIXED, 96], dim=-1)
        seen = (maps.transpose(1, 2) @ cells[..., :FED_BACK]).reshape(batch, -1, MAPS * FED_BACK)
        news = self.sensor_mix(torch.cat([sensors, seen.float() / 16], dim=-1)) + heard + to_sensors[:, None]
        sensors = self.sensor_memory.update(sensors, silu(news)) * usable

        evidence = maps @ (self.tell(sensors) * usable).reshape(batch, -1, MIXED)
        cells = self.cell_memory.update(cells, torch.relu(self._carry(cells, plan) + evidence + to_cells[:, None]))
        by_cell, marks = (self.cell_answer(cells).float() * _CELL_SCALES).split([7, MARKS], dim=-1)

        of_cells = [cells.mean(1) * 2, cells.amax(1)]
        of_sensors = [sensors.sum(1) / (usable.sum(1) + 0.5), sensors.amax(1)]
        of_people = [told, count, torch.sigmoid(marks).sum(1)]
        room = self.room_memory.update(
            room, silu(self.room_mix(torch.cat([room, *of_cells, *of_sensors, *of_people], -1)))
        )
        people, moving, crossing = self.tally(count, room, told)
        return Memory(sensors, cells, room, people.softmax(-1)), Answer(by_cell, marks, people, moving, crossing)
