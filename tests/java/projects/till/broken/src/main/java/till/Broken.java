package till;

class Broken {
  int size() { return "none"; }
}
