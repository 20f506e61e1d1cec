"""gdb commands for nudge's tasks, in a live process or a core file.

A core file's registers cannot be set. So to show a task that is not running, an unwinder tells gdb
that the task's saved registers belong to the caller of some thread's innermost frame.
"""

import contextlib
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]

WORD = 8
GUARD_BYTES = 64 << 10
FIRST_TASK_ID = 1 << 22
# A signal handler may run on another stack, with the task's frames below its own.
MOST_HANDLER_FRAMES = 64


@dataclass(frozen=True)
class Layout:
    """What nudge_arch_switch leaves on a stack: registers by word, and the size in bytes."""

    registers: dict[str, int]
    size: int


X86_64 = Layout(
    {name: i + 1 for i, name in enumerate(["r15", "r14", "r13", "r12", "rbx", "rbp", "pc"])}, 64
)
AARCH64 = Layout({"x29": 0, "x30": 1, "pc": 1} | {f"x{n}": n - 17 for n in range(19, 29)}, 176)


def runtime_variable(name: str) -> Any:
    symbol = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    if symbol is None:
        raise gdb.GdbError(
            "nudge's scheduler is not loaded, or its debug information has been stripped"
        )
    if not gdb.selected_inferior().threads():
        raise gdb.GdbError("there is no process or core file")
    return symbol.value()


def chain(node: Any) -> Iterator[Any]:
    while node:
        yield node
        node = node["next"]


def pooled(kind: str) -> Iterator[Any]:
    """Every one of the "tasks" or the "blocks", in use or not."""
    for pool in chain(runtime_variable("nudge_pools")):
        for slab in chain(pool["slabs"]):
            slots = slab[kind]
            yield from (slots[i] for i in range(slots.type.range()[1] + 1))


@dataclass(frozen=True)
class Task:
    value: Any
    worker: int | None
    thread_id: int | None

    @property
    def id(self) -> int:
        return int(self.value["id"])

    @property
    def state(self) -> str:
        if self.worker is not None:
            return f"running on worker {self.worker}"
        if not self.value["block"]:
            return "not started"
        waiting = runtime_variable("NUDGE_TASK_WAITING")
        return "waiting" if self.value["state"] == waiting else "ready"

    def __str__(self) -> str:
        name = self.value["name"].string("utf-8", "replace")
        function = self.value["function"].format_string(symbols=True, address=False)
        title = f"Task {self.id} {name!r}" if name else f"Task {self.id}"
        return f"{title}: {self.state}, {function or self.value['function']}"

    def owns(self, address: int) -> bool:
        block = self.value["block"]
        return 0 <= address - int(block["guard"]) < GUARD_BYTES + int(block["bytes"])


def live_tasks() -> list[Task]:
    running = {}
    worker = runtime_variable("nudge_scheduler")["workers"].cast(
        gdb.lookup_type("struct nudge_worker").pointer()
    )
    while worker:
        running[int(worker["current"])] = int(worker["index"]), int(worker["thread_id"])
        worker = worker["next"]
    tasks = [
        Task(task, *running.get(int(task.address), (None, None)))
        for task in pooled("tasks")
        if task["state"]
    ]
    return sorted(tasks, key=lambda task: task.id)


def frames() -> Iterator[Any]:
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


@dataclass(frozen=True)
class FrameId:
    sp: Any
    pc: Any


class Graft(gdb.unwinder.Unwinder):  # type: ignore[misc]
    """Makes the selected thread's innermost frame return into a task that is not running."""

    def __init__(self, task: Task) -> None:
        super().__init__("nudge")
        self.saved = int(task.value["context"]["stack_pointer"])
        self.host = int(gdb.newest_frame().read_register("sp"))

    def __call__(self, frame: Any) -> Any:
        if int(frame.read_register("sp")) != self.host:
            return None
        layout = AARCH64 if "aarch64" in frame.architecture().name() else X86_64
        word = gdb.lookup_type("unsigned long")
        words = gdb.Value(self.saved).cast(word.pointer())
        info = frame.create_unwind_info(FrameId(words, frame.read_register("pc")))
        info.add_saved_register("sp", gdb.Value(self.saved + layout.size).cast(word))
        for name, index in layout.registers.items():
            info.add_saved_register(name, words[index])
        return info


@contextlib.contextmanager
def selection_kept() -> Iterator[None]:
    thread = gdb.selected_thread()
    level = gdb.selected_frame().level()
    try:
        yield
    finally:
        thread.switch()
        next(frame for frame in frames() if frame.level() == level).select()


def kernel_threads() -> list[Any]:
    """In a core file, gdb takes each task's thread block for a thread that has no registers."""
    return [
        thread for thread in gdb.selected_inferior().threads() if thread.ptid[1] < FIRST_TASK_ID
    ]


def select_thread_of(task: Task) -> bool:
    """Fails if the task is not running, or is in the middle of a switch."""
    if task.worker is not None:
        for thread in kernel_threads():
            thread.switch()
            # A pthread under nudge run brings its own stack.
            if task.value["guest"] and thread.ptid[1] == task.thread_id:
                return True
            for frame, _ in zip(frames(), range(MOST_HANDLER_FRAMES), strict=False):
                if task.owns(int(frame.read_register("sp"))):
                    return True
    return False


def select_host() -> None:
    """gdb unwinds no further than main."""
    for thread in kernel_threads():
        thread.switch()
        if gdb.newest_frame().name() != "main":
            return


def print_stack(task: Task, options: str) -> None:
    if not task.value["block"]:
        return
    if select_thread_of(task):
        gdb.execute(f"backtrace {options}")
        return
    if int(task.value["context"]["stack_pointer"]) % WORD:
        return  # Its stack is still empty.
    select_host()
    graft = Graft(task)
    gdb.frame_unwinders.insert(0, graft)
    try:
        gdb.invalidate_cached_frames()
        own = sum(int(frame.read_register("sp")) != graft.host for frame in frames())
        gdb.execute(f"backtrace {options} -{own}")
    finally:
        gdb.frame_unwinders.remove(graft)
        gdb.invalidate_cached_frames()


def segments(core: BinaryIO) -> list[tuple[int, int, int]]:
    """The file offset, address and size of each piece of memory in an ELF core file."""
    loaded = 1
    table, entry_bytes, entries = struct.unpack("<32xQ14xHH", core.read(58))
    core.seek(table)
    headers = (struct.unpack_from("<I4xQQ8xQ", core.read(entry_bytes)) for _ in range(entries))
    return [(offset, start, size) for kind, offset, start, size in headers if kind == loaded]


def add_stacks(core: BinaryIO) -> None:
    pieces = segments(core)
    for block in pooled("blocks"):
        if not block["start"]["thread_pointer"]:
            continue
        address = int(block["guard"]) + GUARD_BYTES
        for offset, start, size in pieces:
            if start <= address < start + size:
                core.seek(offset + address - start)
                core.write(gdb.selected_inferior().read_memory(address, int(block["bytes"])))


class Nudge(gdb.Command):  # type: ignore[misc]
    """Inspect nudge's tasks."""

    def __init__(self) -> None:
        super().__init__("nudge", gdb.COMMAND_STACK, prefix=True)


class ListTasks(gdb.Command):  # type: ignore[misc]
    """List the tasks that have not ended, each with its state and its function.

    Usage: nudge tasks"""

    def __init__(self) -> None:
        super().__init__("nudge tasks", gdb.COMMAND_STACK)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError("nudge tasks takes no argument")
        print("\n".join(map(str, live_tasks())) or "No tasks.")


class Backtrace(gdb.Command):  # type: ignore[misc]
    """Print the stacks of the given tasks, or of all. With -full, print local variables too.

    Usage: nudge backtrace [-full] [ID...]"""

    def __init__(self) -> None:
        super().__init__("nudge backtrace", gdb.COMMAND_STACK)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        words = argument.split()
        options = "-full" if "-full" in words else ""
        tasks = {str(task.id): task for task in live_tasks()}
        chosen = [word for word in words if word != "-full"] or list(tasks)
        for word in chosen:
            if word not in tasks:
                raise gdb.GdbError(f"no task has the id {word!r}; 'nudge tasks' lists them")
        with selection_kept():
            for word in chosen:
                print(f"\n{tasks[word]}")
                print_stack(tasks[word], options)


class SaveCore(gdb.Command):  # type: ignore[misc]
    """Save a core file with the stacks of tasks in it.

    Usage: nudge gcore FILE
    Plain gcore gives up on a mapping at the first guard page inside it."""

    def __init__(self) -> None:
        super().__init__("nudge gcore", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if not argument:
            raise gdb.GdbError("nudge gcore needs the name of a file")
        gdb.execute(f"gcore {argument}")
        with open(os.path.expanduser(argument), "r+b") as core:
            add_stacks(core)


Nudge()
ListTasks()
Backtrace()
SaveCore()
