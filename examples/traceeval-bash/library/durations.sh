# Reads and writes durations such as 90s or 2h. Results come back in REPLY.

is_number() { [[ $1 =~ ^[0-9]+$ ]]; }

unit_seconds() {
    case $1 in
    s) REPLY=1 ;;
    m) REPLY=60 ;;
    h) REPLY=3600 ;;
    *) complain "unknown unit $1" ;;
    esac
}

complain() {
    REPLY=$1
    return 1
}

to_seconds() {
    if is_number "$1"; then
        REPLY=$1
    else
        unit_seconds "${1: -1}" && REPLY=$((${1%?} * REPLY))
    fi
}

total() {
    local sum=0 duration
    for duration; do
        to_seconds "$duration" || return
        sum=$((sum + REPLY))
    done
    REPLY=$sum
}
