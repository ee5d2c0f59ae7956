#!/usr/bin/env python3
"""Runs program.csv on the machine of air.json, and writes the traces that prove the run."""

import argparse
import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
MODULI = {"circle": 2**31 - 1, "swirl": 15 * 2**27 + 1}
# Five steps a loop and two more must fit in the cpu table's `max_rows`.
MAX_LOOPS = (2**23 - 2) // 5
ADDRESSES = 4  # The memory table's `rows`.


class Instruction(NamedTuple):
    """A row of program.csv."""

    pc: int
    is_input: int
    is_addi: int
    is_add: int
    is_mul: int
    is_jump: int
    is_halt: int
    dst: int
    src: int
    imm: int


CPU_COLUMNS = [
    "clock",
    *Instruction._fields,
    *["src_value", "src_last_time", "dst_value", "dst_last_time", "result", "taken"],
]


@dataclass
class Cell:
    """A word of memory, and the time of its last access."""

    value: int = 0
    time: int = 0


class Machine:
    """Executes a program."""

    def __init__(self, input_value: int, modulus: int) -> None:
        self.program = [Instruction(**row) for row in read_csv(HERE / "program.csv")]
        self.memory = [Cell() for _ in range(ADDRESSES)]
        self.input = input_value
        self.modulus = modulus
        self.clock = 0
        self.pc = 0
        self.output: int | None = None

    def run(self) -> Iterator[list[int]]:
        """Yields the cpu table's rows. The halt repeats until their number is a power of two."""
        while self.output is None or self.clock.bit_count() != 1:
            yield self.step()

    def step(self) -> list[int]:
        """Executes one instruction, and returns its row in the order of CPU_COLUMNS."""
        instruction = self.program[self.pc]
        src, dst = self.memory[instruction.src], self.memory[instruction.dst]
        src_value = src.value
        row = [self.clock, *instruction]
        row += self.access(src, 2 * self.clock + 1)
        row += self.access(dst, 2 * self.clock + 2)

        dst.value = self.compute(instruction, dst.value, src_value) % self.modulus
        taken = instruction.is_jump and src_value != 0
        row += [dst.value, int(taken)]

        if instruction.is_halt:
            self.output = src_value
        else:
            self.pc = instruction.imm if taken else self.pc + 1
        self.clock += 1
        return row

    def compute(self, instruction: Instruction, dst_value: int, src_value: int) -> int:
        """The value that the instruction leaves at `dst`."""
        if instruction.is_input:
            return self.input
        if instruction.is_addi:
            return src_value + instruction.imm
        if instruction.is_add:
            return dst_value + src_value
        if instruction.is_mul:
            return dst_value * src_value
        return dst_value

    def access(self, cell: Cell, time: int) -> list[int]:
        """Stamps the cell. Returns its value and its last time."""
        last_time, cell.time = cell.time, time
        return [cell.value, last_time]


def read_csv(path: Path) -> list[dict[str, int]]:
    with path.open(newline="") as file:
        return [{name: int(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[int]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(rows)


def write_traces(machine: Machine, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # The cpu goes first: the memory table holds what its run leaves behind.
    write_csv(folder / "cpu.csv", CPU_COLUMNS, machine.run())
    cells = [[cell.value, cell.time] for cell in machine.memory]
    write_csv(folder / "memory.csv", ["final_value", "final_time"], cells)
    public = {"input": machine.input, "output": machine.output}
    (folder / "public.json").write_text(json.dumps(public) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the traces")
    parser.add_argument("--loops", type=int, default=10, help="the program's input (default: 10)")
    parser.add_argument(
        "--protocol", choices=MODULI, default="circle", help="whose field to use (default: circle)"
    )
    args = parser.parse_args()
    if not 1 <= args.loops <= MAX_LOOPS:
        parser.error(f"--loops must be from 1 to {MAX_LOOPS}")

    machine = Machine(args.loops, MODULI[args.protocol])
    try:
        write_traces(machine, args.folder)
    except OSError as error:
        parser.exit(2, f"cannot write the traces: {error}\n")
    print(f"{machine.clock} steps, output {machine.output}")


if __name__ == "__main__":
    main()
