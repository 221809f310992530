"""What one server process holds."""

from dataclasses import dataclass, field

from hitherto.library import Library
from hitherto.server.door import Door
from hitherto.server.metrics import Metrics
from hitherto.server.options import Options
from hitherto.server.socket.rooms import Rooms
from hitherto.writers.model.streaming import Streams


@dataclass(slots=True)
class Hub:
    library: Library
    options: Options
    streams: Streams = field(default_factory=Streams)
    metrics: Metrics = field(default_factory=Metrics)
    rooms: Rooms = field(init=False)
    door: Door = field(init=False)

    def __post_init__(self) -> None:
        self.rooms = Rooms(self.library)
        self.door = Door(self.library, self.options)
        # Over a copy, since a scrape runs in another thread than the sockets.
        self.metrics.private_libraries.set_function(lambda: self.rooms.private_count.copy().total())
