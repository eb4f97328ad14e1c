"""The choices that come before any code: how work-items, records and rows go together."""

import math
from dataclasses import dataclass

DEFAULT_GROUP = 256


@dataclass
class Shape:
    # item, grid-stride, lines, flattened, 2-D or 3-D
    frame: str
    is_job: bool
    is_chain: bool
    # Records of the first input, how many of them the kernel is told of, and how many it gives to
    # an item. The last item may have fewer if `is_ragged`.
    records: int
    length: int
    per_item: int
    is_ragged: bool
    # Width, height and perhaps depth.
    extents: tuple[int, ...]
    # count, n, range or extents
    length_from: str
    sees_group: bool
    forms_id_from_group: bool
    # What the user states, if anything.
    block: tuple[int, ...] | None = None
    grid: tuple[int, ...] | None = None

    @property
    def dimensions(self):
        return {"2-D": 2, "3-D": 3}.get(self.frame, 1)

    @property
    def items(self):
        return (self.length + self.is_ragged * (self.per_item - 1)) // self.per_item

    @property
    def length_text(self):
        names = ["width", "height", "depth"][: len(self.extents)]
        texts = {"range": "get_global_size(0)", "extents": f"({' * '.join(names)})"}
        return texts.get(self.length_from, self.length_from)

    @property
    def items_text(self):
        if self.per_item == 1:
            return self.length_text
        extra = f" + {self.per_item - 1}" * self.is_ragged
        return f"(({self.length_text}{extra}) / {self.per_item})"

    @property
    def group(self):
        looks = self.sees_group or self.forms_id_from_group
        return self.block or ((DEFAULT_GROUP,) if looks else None)

    @property
    def range(self):
        if self.grid:
            return tuple(count * size for count, size in zip(self.grid, self.block))
        exact = self.extents if self.dimensions > 1 else (self.records,)
        sizes = self.group or (1, 1, 1)
        return tuple(math.ceil(extent / size) * size for extent, size in zip(exact, sizes))

    @property
    def is_range_known(self):
        """Whether the manual says what `get_global_size` gives."""
        if self.sees_group or self.block:
            return True
        return not self.forms_id_from_group and self.length_from != "count"

    @property
    def needs_guard(self):
        return bool(self.group) or self.length_from == "count" or self.items != self.records


def choose_shape(random):
    def chance(probability):
        return random.random() < probability

    frames = {"item": 50, "grid-stride": 12, "lines": 12, "flattened": 9, "2-D": 12, "3-D": 5}
    frame = random.choices(list(frames), list(frames.values()))[0]
    is_job = chance(0.25)
    is_chain = is_job and frame != "lines" and chance(0.45)
    sees_group = frame != "grid-stride" and chance(0.22)
    forms_id = chance(0.2)

    per_item, extents = 1, ()
    if frame in ("flattened", "2-D", "3-D"):
        extents = (random.randint(1, 24), random.randint(2, 40))
        if frame == "3-D":
            extents = (random.randint(1, 9), random.randint(1, 6), random.randint(2, 20))
        length = math.prod(extents)
    else:
        if frame != "lines" and chance(0.25):
            per_item = random.choice([2, 3, 4, 8])
        length = random.choice([random.randint(40, 700), random.randint(257, 1300), 512])
        length = random.randint(per_item, per_item + 5) if chance(0.04) else length

    # With `count`, a job of several kernels or with a range of its own is written for chunks.
    sources = ["n", "n"] + ["count", "count"] * (not is_chain)
    sources += ["range"] * (not sees_group and not forms_id and frame != "grid-stride")
    length_from = "extents" if frame in ("2-D", "3-D") else random.choice(sources)
    spare = random.randint(1, 60) if length_from == "n" and not extents and chance(0.1) else 0
    shape = Shape(
        frame=frame,
        is_job=is_job,
        is_chain=is_chain,
        records=length + (0 if frame == "lines" else spare),
        length=length,
        per_item=per_item,
        is_ragged=chance(0.5),
        extents=extents,
        length_from=length_from,
        sees_group=sees_group,
        forms_id_from_group=forms_id,
    )
    choose_geometry(random, shape)
    return shape


def choose_geometry(random, shape):
    if shape.dimensions > 1:
        if not shape.is_job or shape.sees_group or shape.forms_id_from_group:
            blocks = {2: [(8, 4), (4, 4), (16, 1), (3, 5)], 3: [(4, 2, 2), (8, 2, 1), (2, 3, 3)]}
            shape.block = random.choice(blocks[shape.dimensions])
        if not shape.is_job:
            shape.grid = tuple(math.ceil(e / b) for e, b in zip(shape.extents, shape.block))
        return
    has_grid = shape.length_from == "n" and not shape.is_job and random.random() < 0.25
    if has_grid or (shape.group and (shape.is_job or random.random() < 0.6)):
        shape.block = (random.choice([8, 32, 48, 64]),)
    if has_grid:
        enough = math.ceil(shape.items / shape.block[0]) + random.choice([0, 0, 2])
        shape.grid = (random.randint(1, 5) if shape.frame == "grid-stride" else enough,)
