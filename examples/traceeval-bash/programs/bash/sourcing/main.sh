load() { source ./lib/text.sh; }
load
greet
