import re


def test_the_demo_finds_the_service_and_the_set(service):
    demo = service.command("demo")
    assert demo.returncode == 0, demo.stderr
    assert float(re.search(r"misplaced area is ([\d.]+)%", demo.stdout)[1]) < 2
    assert ("limen link" in demo.stdout, "#" in demo.stdout) == (True, False)


def test_with_no_service_the_demo_says_what_to_start(service, tmp_path):
    demo = service.command("demo", env=service.environment | {"LIMEN_DATA_DIR": str(tmp_path)})
    assert (demo.returncode, "limen serve" in demo.stderr) == (1, True)
