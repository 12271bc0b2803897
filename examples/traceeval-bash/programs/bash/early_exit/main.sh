finish() { exit 0; }
too_late() { echo late; }
work() {
    finish
    too_late
}
work
