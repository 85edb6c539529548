"""A program's run, instruction by instruction."""
import dataclasses

PROGRAM_PATH = "/app/program"


@dataclasses.dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    flags: int  # As in an ELF program header.
    path: str
    build_id: str  # In hexadecimal.

    def __contains__(self, address: int) -> bool:
        return self.start <= address < self.end


@dataclasses.dataclass
class Step:
    """The state before one instruction."""
    registers: list[int]  # As perf numbers them.
    stack: bytes  # From the stack pointer up.
    # The instruction's address, then the address at which each caller will go on.
    truth: list[int]
    handling_signal: bool


@dataclasses.dataclass
class Trace:
    target: str
    mappings: list[Mapping]
    steps: list[Step]
    skidded: bool = False
    # With skid, the addresses at which calls arrived, which the steps then no longer show.
    entries: list[int] = dataclasses.field(default_factory=list)
