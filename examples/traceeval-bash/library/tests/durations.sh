source ./durations.sh

test_plain_number() {
    to_seconds 45
    [[ $REPLY == 45 ]]
}

test_minutes() {
    to_seconds 2m
    [[ $REPLY == 120 ]]
}

test_unknown_unit() {
    to_seconds 2x || true
    [[ $REPLY == "unknown unit x" ]]
}

test_total() {
    total 1h 30
    [[ $REPLY == 3630 ]]
}
