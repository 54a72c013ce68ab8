import os
import subprocess
import sys


def test_text_that_the_output_cannot_encode_does_not_end_the_command():
    code = r"from optsvc.display.console import console; console.print('R\xb2 of \u575d')"
    environment = os.environ | {"PYTHONIOENCODING": "gbk"}
    shown = subprocess.check_output([sys.executable, "-c", code], env=environment, encoding="gbk")
    assert shown == "R\\xb2 of 坝\n"
