unused() { echo never; }
shout() { echo "$1!"; }
apply() { "$1" "$2"; }
countdown() {
    if (($1 > 0)); then countdown $(($1 - 1)); fi
}
main() {
    apply shout hello
    countdown 2
}
main
