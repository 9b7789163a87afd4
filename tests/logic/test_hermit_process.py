import json
import subprocess
import sys

from cadnn_xai.logic.owl import hermit_process

COUNTING_THREADS = """
import runpy, sys, threading, jpype
def start(*arguments, real=jpype.startJVM, **options):
    print("threads before Java:", threading.active_count(), file=sys.stderr, flush=True)
    real(*arguments, **options)
jpype.startJVM = start
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def test_java_starts_before_any_thread_reads_stdin():
    """On Windows, loading a library hangs while another thread is waiting on the pipe."""
    command = [sys.executable, "-c", COUNTING_THREADS, hermit_process.__file__]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as child:
        print(json.dumps("Ontology(ClassAssertion(ObjectComplementOf(ObjectOneOf(<u:a>)) <u:a>))"), file=child.stdin)
        child.stdin.flush()
        assert child.stdout.readline() == "false\n"
        assert "threads before Java: 1\n" in child.communicate()[1]
    assert child.returncode == 0
