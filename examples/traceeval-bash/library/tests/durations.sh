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

test_total_of_numbers() {
    total 10 20 30
    [[ $REPLY == 60 ]]
}

test_total_stops_at_an_unknown_unit() {
    total 5 1m 7 2d 9 || true
    [[ $REPLY == "unknown unit d" ]]
}
