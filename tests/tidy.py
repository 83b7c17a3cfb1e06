# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs clang-tidy on the given files, many at a time.

usage: tidy.py BUILD_FOLDER JOBS FILE...

Nearly all of clang-tidy's time goes to the libraries' headers, so files whose names do not clash are
joined and checked as one. If that finds anything they are checked one by one, which has the last
word and gives the true lines.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(sys.argv[1]).resolve()
MOST_JOINED = 20
# What a line that is not indented declares. Macros, in capitals, declare nothing that is likely to clash.
DECLARATION = re.compile(r"^(?!namespace|template|#|/)(?:\S[^=({\n]*?[ *&])?([\w:~]*[a-z]\w*)(?:\(| [={:]|;)", re.M)

Names = dict[str, set[Path]]  # the files that declare each


@cache
def with_headers(file: Path) -> frozenset[Path]:
    places = [file.parent, ROOT / "src", ROOT / "gst", ROOT / "tests"]
    included = [place / name for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M) for place in places]
    return frozenset([file]).union(*(with_headers(header) for header in included if header.exists()))


def names_seen_by(file: Path) -> Names:
    names: Names = {}
    for part in with_headers(file):
        for name in DECLARATION.findall(part.read_text()):
            names.setdefault(name, set()).add(part)
    return names


def clash(some: Names, others: Names) -> bool:
    return any(not (some[name] <= others[name] or others[name] <= some[name]) for name in some.keys() & others.keys())


def join_up(files: list[Path]) -> list[list[Path]]:
    groups: list[dict[Path, Names]] = []
    for file in files:
        names = names_seen_by(file)
        fitting = (group for group in groups
                   if len(group) < MOST_JOINED and not any(clash(names, others) for others in group.values()))
        if group := next(fitting, None):
            group[file] = names
        else:
            groups.append({file: names})
    return [list(group) for group in groups]


def cpp_flags() -> list[str]:
    """Those of all targets together."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    words = (word for entry in commands if entry["file"].endswith(".cpp") for word in shlex.split(entry["command"]))
    return list(dict.fromkeys(word for word in words if word.startswith(("-I", "-isystem", "-D", "-W", "-std"))))


def findings(file: Path, flags: list[str]) -> str:
    how = ["-p", "."] if file.suffix == ".c" else ["--", *flags]
    result = subprocess.run(["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", file, *how],
                            cwd=BUILD, capture_output=True, text=True, check=False)
    return f"{file}:\n{result.stdout}{result.stderr}" if result.returncode != 0 else ""


def is_clean(group: list[Path], flags: list[str]) -> bool:
    # Copied and not included, because Clang warns of unused constants only in the main file.
    joined = BUILD / "tidy" / os.path.relpath(group[0], ROOT).replace("/", "-")
    joined.parent.mkdir(exist_ok=True)
    joined.write_text("".join(file.read_text() for file in group))
    # A kernel is the same text for every instruction set, and would include its file again for each.
    return not findings(joined, [*flags, "-DHWY_COMPILE_ONLY_STATIC", *(f"-iquote{file.parent}" for file in group)])


def main() -> int:
    files = [Path(name).resolve() for name in sys.argv[3:]]
    flags = cpp_flags()
    groups = join_up([file for file in files if file.suffix == ".cpp"])
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        verdicts = pool.map(lambda group: len(group) > 1 and is_clean(group, flags), groups)
        suspects = [file for group, clean in zip(groups, verdicts) if not clean for file in group]
        suspects += [file for file in files if file.suffix == ".c"]
        found = "".join(pool.map(lambda file: findings(file, flags), suspects))
    print(f"{found}clang-tidy: {len(groups)} groups of files, then {len(suspects)} files one by one")
    return 1 if found else 0


sys.exit(main())
