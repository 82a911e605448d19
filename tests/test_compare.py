import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import byfeel
from byfeel.cli import main

# Pegs seated out of 30, without and with motor current, and the intervals and p-values published
# with those counts.
PUBLISHED = {
    "raw": ("act", 19, (45.5, 78.1), 8, (14.2, 44.4), 0.00887),
    "cleaned": ("act", 17, (39.2, 72.6), 15, (33.2, 66.8), 0.796),
    "encoder": ("act", 7, (11.8, 40.9), 12, (24.6, 57.7), 0.267),
    "diffusion": ("diffusion", 9, (16.7, 47.9), 12, (24.6, 57.7), 0.589),
}
CLEAN = "arm,success,day,phase,seconds\n" + "".join(
    f"{arm},{int(n % 5 < skill)},d{n % 2},{('grasp', 'insert')[n % 3 > 0]},{n * skill / 8}\n"
    for n in range(20)
    for arm, skill in (("blind", 1), ("feeling", 4))
)


def findings(text, encoding="utf-8", **options):
    Path("trials.csv").write_bytes(text.encode(encoding))
    return byfeel.compare("trials.csv", **options)


def rows(label, successes, trials):
    return f"{label},1\n" * successes + f"{label},0\n" * (trials - successes)


def test_the_published_motor_current_table_is_reproduced_from_rows(capsys):
    table = "comparison,day,arm,success\n" + "".join(
        rows(f"{name},{name},{base}", without, 30) + rows(f"{name},{name},current", with_, 30)
        for name, (base, without, _, with_, _, _) in PUBLISHED.items()
    )
    assert "The baseline act drifted between days (p = 0.004" in findings(table).text()
    main(["compare", "trials.csv", "--json"])
    results = json.loads(capsys.readouterr().out)["comparisons"]
    for result, (_, _, first, _, second, p) in zip(results, PUBLISHED.values(), strict=True):
        ends = [100 * arm[end] for arm in result["arms"].values() for end in ("low", "high")]
        assert ends == pytest.approx([*first, *second], abs=0.05)
        assert result["fisher_p"] == pytest.approx(p, rel=2e-3)
    assert list(results[0]["gain"].values()) == pytest.approx([-0.367, -0.560, -0.115], abs=1e-3)
    assert [result["verdict"] for result in results] == ["harms"] + ["undecided"] * 3
    assert 350 < results[3]["needed"] < 400


def test_days_are_not_pooled():
    """Pooled, `new` would lose by 25 points, though it wins by 10 or 20 on each day."""
    table = "day,arm,success\n" + "".join(
        [
            *(rows("easy,old", 80, 100), rows("easy,new", 18, 20), rows("hard,old", 4, 20)),
            *(rows("hard,new", 40, 100), rows("alone,old", 0, 50)),
        ]
    )
    (result,) = findings(table).comparisons
    assert result.gain.mean == pytest.approx(0.15)
    assert (result.left_out, list(result.days)) == (50, ["easy", "hard"])


def test_phases_and_metrics_are_reported():
    (result,) = findings(CLEAN).comparisons
    assert result.verdict == "helps"
    assert result.failures_by_phase["feeling"] == {"grasp": 1, "insert": 3}
    assert result.metric_gains["seconds"].mean == pytest.approx(9.5 * 3 / 8)
    assert result.metric_means["seconds"] == pytest.approx({"blind": 9.5 / 8, "feeling": 9.5 / 2})


def test_many_equal_trials_are_negligible_only_against_a_wide_enough_margin():
    table = "arm,success\n" + rows("a", 1000, 2000) + rows("b", 1010, 2000)
    assert findings(table).comparisons[0].verdict == "negligible"
    assert findings(table, margin=0.02).comparisons[0].verdict == "undecided"


def test_a_table_with_blocks_needs_more_evidence_unless_its_size_was_fixed():
    table = "block,arm,success\n" + "".join(
        f"{n},a,{int(n % 3 == 0)}\n{n},b,{int(n % 3 > 0)}\n" for n in range(30)
    )
    looked, fixed = (findings(table, fixed=fixed).comparisons[0] for fixed in (False, True))
    assert (looked.test, looked.verdict) == ("anytime", "undecided")
    assert (fixed.test, fixed.verdict) == ("fisher", "helps")


def test_a_runs_own_trial_table_can_be_compared(tiny_run):
    (result,) = byfeel.compare(tiny_run[0] / "trials.csv").comparisons
    assert result.trials == {"makers": 4, "lean": 4} and "rpm" in result.metric_gains


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace(",", " , "),
        lambda text: "Peg trials, week 3\n\n" + text.replace("\n", "\n\n,,,,\n"),
        lambda text: text.replace(",1,", ",Yes,").replace(",0,", ",NO,"),
        lambda text: text.replace(",1,", ",TRUE,").replace(",0,", ",false,"),
        lambda text: text[:30].upper() + text[30:200] + text[200:].upper(),
        lambda text: text + text[:30],
    ],
)
def test_a_table_as_people_save_it_gives_the_same_findings(rewrite):
    assert findings(rewrite(CLEAN)) == findings(CLEAN)


def test_a_workbook_and_utf16_give_the_same_findings():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("trials")
    header, *body = csv.reader(CLEAN.splitlines())
    for row in [["Peg trials"], [], header]:
        sheet.append(row)
    for arm, success, day, phase, seconds in body:
        sheet.append([arm, success == "1", day, phase, float(seconds)])
    book.save("trials.xlsx")
    assert byfeel.compare("trials.xlsx") == findings(CLEAN, "utf-16") == findings(CLEAN)
    Path("trials.xlsx").write_bytes(Path("trials.xlsx").read_bytes()[:900])
    with pytest.raises(ValueError, match="cannot be read"):
        byfeel.compare("trials.xlsx")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("title\narm,success\n\na,1\nb,maybe\n", "row 5: success is 'maybe'"),
        ("arm,success\na,1\nb,\n", "row 3: success is ''"),
        ("arm,success,day\na,1,mon\nb,1,\n", "row 3: day"),
        ("arm,success,date\na,1,mon\nb,1,tue\n", "column named day"),
        ("arm,success,day\na,1,mon\nb,1,tue\n", "never ran on the same day"),
        ("arm,success,time\na,1,3\na,1,4\nb,1,5 s\n", "row 4: time is '5 s'"),
        ("arm;success;force\na;1;1,234\nb;1;980\n", "decimals or thousands"),
        ("arm,success,time\na,1,3,5\n", "row 2 has more cells"),
        ("arm,success,ARM\na,1,a\n", "twice"),
        ("policy,success\na,1\n", "no header"),
        ("arm,success\n", "no rows"),
        ("arm,success\na,1\na,0\n", "only one arm"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(table, message):
    with pytest.raises(byfeel.ByfeelError, match=message):
        findings(table)


def test_labels_cannot_steer_the_terminal():
    assert "\x1b" not in findings("arm,success\na\x1b[2J,1\nb,0\n").text()


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), count=st.integers(2, 24))
def test_any_small_table_gives_finite_findings_or_a_clear_error(tmp_path_factory, seed, count):
    rng, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "small.csv"
    names = ["arm", "success", *rng.permutation(["day", "block", "seed", "phase", "x"])[: seed % 6]]
    cells = rng.integers(0, [2 if name == "success" else 3 for name in names], (count, len(names)))
    path.write_text("\n".join(",".join(map(str, row)) for row in [names, *cells]))
    try:
        result = byfeel.compare(path)
    except byfeel.ByfeelError as error:
        assert "same day" in str(error) or "one arm" in str(error)
        return
    json.dumps(result.summary(), allow_nan=False)
    assert all(-1 <= c.gain.low <= c.gain.mean <= c.gain.high <= 1 for c in result.comparisons)
