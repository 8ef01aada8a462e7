import pytest

from scrubjay_bot.wording.fingerprint import fingerprint


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("Sync failed at {}", "2026-03-01T02:00:13Z", "2026-03-02T14:10:59.120+01:00"),
        ("Sync failed at {}", "2:05 am CET", "11:40 pm CEST"),
        ("Sync failed on {}", "Mon, 30 Nov 2026", "Tue, 1 Dec 2026"),
        ("Sync failed on {}", "March 3rd", "April 21st"),
        ("No file came on {}", "Monday", "Tuesday"),
        ("Import nie powiódł się {}", "30 listopada", "1 grudnia"),
        ("Záloha selhala {}", "30. 11. 2026", "1. 12. 2026"),
        ("Could not import {}", "1 row", "403 rows"),
        ("Failed with {} errors", "3", "500"),
        ("Timed out after {}", "950ms", "1m30s"),
        ("Timed out after {}", "1 minute", "2.5 hours"),
        ("Failed for the {} time", "2nd", "3rd"),
        ("Disk is {}% full", "97", "99.5"),
        ("HTTP 403 (attempt {})", "1/5", "4/5"),
        ("Run {} lost access", "#8812", "#8813"),
        ("Job {} crashed", "a1", "9f3c2e"),
        ("Denied, request_id={}", "req_8fA2kLm9", "req_Zx81PqT0"),
        ("Commit {} does not build", "3ed97da", "1706c5a"),
        ("Lost {}", "550e8400-e29b-41d4-a716-446655440000", "deadbeef-aaaa-4bbb-8ccc-abcdefabcdef"),
        ("Cannot read export_{}.csv", "20260301", "20260302"),
        ("Cannot read export-{}.csv", "2026-03-01", "2026-04-12"),
        ("Cannot write /tmp/{}/out", "tmpkqzwvbxa", "tmp8a_x01qz"),
        ("Invoice {} was rejected", "10442", "10497"),
        ("{} is down", "The API", "the  api"),
    ],
)
def test_repeats_fold(form, one, other):
    assert fingerprint(form.format(one)) == fingerprint(form.format(other))


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("The API returned {}", "403", "500"),
        ("HTTP {} at 02:00", "403", "500"),
        ("HTTP {} access problem", "401", "403"),
        ("Upload failed ({})", "403", "500"),
        ("Upload failed: {}", "403", "500"),
        ("{} from the billing API", "403", "500"),
        ("Exit code {}", "1", "137"),
        ("Query failed with {}", "ORA-00942", "ORA-01017"),
        ("Cannot reach {}", "db1", "db2"),
        ("Cannot reach {}.internal", "web-01", "web-02"),
        ("Cannot reach {}", "web101", "web102"),
        ("Cannot reach {}", "prod_db1_main", "prod_db2_main"),
        ("Cannot reach {}", "10.0.0.1", "10.0.0.2"),
        ("Cannot reach localhost:{}", "5432", "6379"),
        ("Outage in {}", "eu-west-1", "eu-west-2"),
        ("No access to {}'s ledger", "Acme", "Globex"),
        ("No access for client {}", "17", "18"),
        ("Cannot reach {} 2", "marketing", "decoder"),
        ("The {} is full", "disk", "queue"),
        ("{}失败3次", "备份", "导入"),
        ("{}", "403", "500"),
    ],
)
def test_different_problems_stay_apart(form, one, other):
    assert fingerprint(form.format(one)) != fingerprint(form.format(other))
