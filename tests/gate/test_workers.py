"""Running controls on several jobs."""

from support import FINDING, control, reporting


def test_jobs_overlap_and_results_keep_the_manifests_order(project):
    waits = reporting(
        3, FINDING, before="import time\nwhile not os.path.exists('go'): time.sleep(0.01)\nprint('a\\n' * 5000)"
    )
    frees = reporting(3, FINDING, before="open('go', 'w'); print('b\\n' * 5000)")
    project.in_actions()
    ran = project.run(
        control("first", "detected", waits, timeout=60), control("second", "detected", frees), flags=["--jobs", "2"]
    )
    assert (ran.code, list(ran.cases)) == (0, ["first", "second"])
    log = ran.out.replace("\r", "")
    assert "| a\n" * 5000 in log
    assert "| b\n" * 5000 in log
