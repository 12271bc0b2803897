set_up() { NAME=world; }
greet() { echo "hello $NAME"; }
set_up
