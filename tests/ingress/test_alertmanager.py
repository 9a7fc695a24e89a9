START = "2027-01-02T12:00:00.123456789Z"


def alert(status="firing", start=START, value="1", **labels):
    labels = {"alertname": "Slow", **labels}
    return {"status": status, "labels": labels, "annotations": {"value": value}, "startsAt": start}


def notify(door, *alerts):
    return door.post("alerts", {"version": "4", "status": "firing", "alerts": alerts})


def test_a_resent_alert_is_a_repeat_and_one_that_fires_anew_is_not(door):
    notify(door, alert(instance="a"))
    notify(door, alert(instance="a", value="2", start="2027-01-02T13:00:00.123+01:00"), alert(instance="b"))
    assert len(door.delivered()) == 2
    notify(door, alert(instance="a", start="2027-01-02T15:00:00Z"))
    assert [event["payload"]["incident"] for event in door.delivered()] == ["Slow"] * 3


def test_labels_name_the_incident_and_its_severity(door):
    notify(
        door,
        alert(service="shop", severity="Critical"),
        alert(incident="checkout", severity="p1"),
        alert(alertname="Disk", severity="info"),
        alert(alertname="Odd", severity="whatever"),
        alert(alertname="x" * 300, severity="error"),
    )
    found = {event["payload"]["incident"][:9]: event["payload"]["severity"] for event in door.delivered()}
    assert found == {"Slow/shop": 5, "checkout": 5, "Disk": 1, "Odd": 3, "x" * 9: 4}


def test_a_resolved_alert_is_no_observation(door):
    answer = notify(door, alert("resolved"))
    assert (answer.status, answer.events, door.delivered()) == (202, [], [])


def test_a_broken_notification_is_told_its_cause(door):
    for answer, cause in [
        (door.post("alerts", {}), "missing required field `alerts`"),
        (notify(door, alert(start="noon")), "$.alerts[0].startsAt"),
        (notify(door, alert("pending")), "alerts[0].status"),
    ]:
        assert answer.status == 400 and cause in answer.error
