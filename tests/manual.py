"""Run the commands and the code on a page of the manual."""

import re
import runpy
import shlex
import shutil

from helpers import ROOT


def run_examples(page, cli, quicker=(), before=lambda arguments: None):
    """`before` does what the page asks of its reader ahead of a command. Returns what each printed, and the names."""
    blocks = re.findall(
        r"```(sh|python|text)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert blocks
    names, printed, outputs = {}, None, []
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "text":
            assert printed == code
        for program, *arguments in map(shlex.split, code.splitlines() if language == "sh" else ()):
            if program == "cp":
                shutil.copy(*arguments)
            elif program == "python":
                runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
            else:
                before(arguments)
                status, printed, error = cli(*arguments, *(quicker if arguments[0] in ("compare", "train") else ()))
                assert status == 0, error
                outputs.append(printed)
    return outputs, names
