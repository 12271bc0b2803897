package traceeval.agent.compiler;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A class as it was written, with the numbers of its nodes. */
final class SourceClass {
  final String name;
  final SourceFile file;

  /** Its static initializer. */
  int initializer;

  /** By name and descriptor. */
  final Map<String, Integer> methods = new HashMap<>();

  /** In the order of the class file, those that javac made up included. */
  final List<Constructor> constructors = new ArrayList<>();

  /** Each before those inside it. */
  final List<Lambda> lambdas = new ArrayList<>();

  final List<Lines> methodReferences = new ArrayList<>();

  /** The descriptors of the declared parameters, to which javac may add more on either side. */
  record Constructor(String parameters, int node) {}

  /** The depth counts the lambdas of this class that it stands in, itself included. */
  record Lambda(Lines lines, int depth, int node) {}

  record Lines(long first, long last) {
    boolean contain(int line) {
      return first <= line && line <= last;
    }
  }

  SourceClass(String name, SourceFile file) {
    this.name = name;
    this.file = file;
  }

  String initializerName() {
    return name + ":<clinit>()";
  }
}
