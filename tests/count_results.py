# SPDX-License-Identifier: LGPL-2.1-or-later
"""Totals Meson's testlog.json, counting each GoogleTest case and not just each program."""

import json
import re
import sys

passed = failed = 0
with open(sys.argv[1], encoding="utf-8") as log:
    for program in map(json.loads, log):
        verdicts = re.findall(r"^\[ +(OK|FAILED) +\] .* \(\d+ ms\)$", program["stdout"], re.MULTILINE)
        succeeded = program["result"] == "OK"
        # A script has no cases of its own, and a crash leaves no verdict.
        passed += max(verdicts.count("OK"), int(succeeded))
        failed += max(verdicts.count("FAILED"), int(not succeeded and program["result"] != "SKIP"))
print(f"{passed} passed, {failed} failed")
