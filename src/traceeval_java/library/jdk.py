"""The few facts about the JDK that slicing needs, fixed so that no slice depends on its version."""

from traceeval_java.parsing.primitives import BOXES, UNBOXED


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PACKAGES = tuple(
    f"{package}."
    for package in _words("""
        java jdk sun com.sun.management com.sun.net.httpserver com.sun.source org.ietf.jgss org.w3c.dom
        org.xml.sax javax.accessibility javax.annotation.processing javax.crypto javax.imageio
        javax.lang.model javax.management javax.naming javax.net javax.print javax.rmi.ssl javax.script
        javax.security javax.smartcardio javax.sound javax.sql javax.swing javax.tools javax.transaction.xa
        javax.xml.XMLConstants javax.xml.catalog javax.xml.crypto javax.xml.datatype javax.xml.namespace
        javax.xml.parsers javax.xml.stream javax.xml.transform javax.xml.validation javax.xml.xpath
    """)
)


def provides(qualified: str) -> bool:
    """Says whether a qualified name lies in one of the JDK's packages."""
    return f"{qualified}.".startswith(_PACKAGES)


JAVA_LANG = frozenset(UNBOXED) | _words("""
    AbstractMethodError Appendable ArithmeticException ArrayIndexOutOfBoundsException ArrayStoreException
    AssertionError AutoCloseable CharSequence Class ClassCastException ClassLoader ClassNotFoundException
    ClassValue CloneNotSupportedException Cloneable Comparable Deprecated Enum Error Exception
    ExceptionInInitializerError FunctionalInterface IllegalAccessError IllegalAccessException
    IllegalArgumentException IllegalMonitorStateException IllegalStateException IndexOutOfBoundsException
    InheritableThreadLocal InstantiationException InternalError InterruptedException Iterable LinkageError
    Math Module NegativeArraySizeException NoClassDefFoundError NoSuchFieldError NoSuchFieldException
    NoSuchMethodError NoSuchMethodException NullPointerException Number NumberFormatException Object
    OutOfMemoryError Override Package Process ProcessBuilder Readable Record ReflectiveOperationException
    Runnable Runtime RuntimeException SafeVarargs SecurityException SecurityManager StackOverflowError
    StackTraceElement StackWalker StrictMath String StringBuffer StringBuilder
    StringIndexOutOfBoundsException SuppressWarnings System Thread ThreadDeath ThreadGroup ThreadLocal
    Throwable UnsatisfiedLinkError UnsupportedOperationException VirtualMachineError Void
""")

_VALUE = _words("Comparable Serializable Constable ConstantDesc")
FINAL_CLASSES = {
    "String": _VALUE | {"CharSequence"},
    "StringBuilder": _words("Appendable CharSequence Comparable Serializable"),
    "StringBuffer": _words("Appendable CharSequence Comparable Serializable"),
    **{box: _VALUE if box in ("Boolean", "Character") else _VALUE | {"Number"} for box in UNBOXED},
}
"""Each with its supertypes."""

OBJECT_METHODS = {"equals": 1, "hashCode": 0, "toString": 0, "clone": 0, "finalize": 0}
"""Those that can be overridden, with how many parameters they take."""
INHERITED_BY_ALL = frozenset(OBJECT_METHODS) | _words("getClass notify notifyAll wait")

SERIALIZATION_HOOKS = ("writeObject", "readObject", "writeReplace", "readResolve", "readObjectNoData")
REFLECTIVE_LOOKUPS = _words("getMethod getDeclaredMethod getField getDeclaredField")

_THROWABLE = _words("""
    getMessage getLocalizedMessage getCause initCause fillInStackTrace printStackTrace getStackTrace
""")
_ITERABLE = _words("iterator forEach spliterator")
_ITERATOR = _words("hasNext next remove forEachRemaining")
_COLLECTION = _ITERABLE | _words("""
    size isEmpty contains toArray add remove containsAll addAll removeAll removeIf retainAll clear stream
    parallelStream
""")
_LIST = _COLLECTION | _words("get set indexOf lastIndexOf listIterator subList replaceAll sort removeRange")
_MAP = _words("""
    size isEmpty containsKey containsValue get put remove putAll clear keySet values entrySet getOrDefault
    forEach replaceAll putIfAbsent replace computeIfAbsent computeIfPresent compute merge
""")
_INPUT = _words("""
    read readAllBytes readNBytes skip skipNBytes available ready close mark reset markSupported transferTo
""")
_OUTPUT = _words("write append flush close")
_OVERRIDABLE = {
    name: methods
    for names, methods in {
        "Object Serializable Cloneable RandomAccess EventListener Record Enum": frozenset[str](),
        "Comparable": _words("compareTo"),
        "Comparator": _words("compare reversed thenComparing"),
        "Runnable": _words("run"),
        "Callable": _words("call"),
        "AutoCloseable Closeable": _words("close"),
        "Flushable": _words("flush"),
        "Appendable": _words("append"),
        "Supplier": _words("get"),
        "Function BiFunction UnaryOperator BinaryOperator": _words("apply andThen compose"),
        "Consumer BiConsumer": _words("accept andThen"),
        "Predicate BiPredicate": _words("test and or negate"),
        "CharSequence": _words("length charAt subSequence isEmpty chars codePoints"),
        "Number": _words("byteValue shortValue intValue longValue floatValue doubleValue"),
        "Iterable": _ITERABLE,
        "Iterator": _ITERATOR,
        "ListIterator": _ITERATOR | _words("hasPrevious previous nextIndex previousIndex set add"),
        "Collection AbstractCollection Set AbstractSet": _COLLECTION,
        "List AbstractList": _LIST,
        "Map AbstractMap": _MAP,
        "Entry": _words("getKey getValue setValue"),
        "InputStream FilterInputStream Reader FilterReader": _INPUT,
        "OutputStream FilterOutputStream Writer FilterWriter": _OUTPUT,
    }.items()
    for name in names.split()
}


def overridable(class_name: str) -> frozenset[str] | None:
    """The methods that a subtype may have to supply or may replace, or None where they are not known."""
    if class_name.endswith(("Exception", "Error", "Throwable")):
        return _THROWABLE
    return _OVERRIDABLE.get(class_name)


_STRING_RESULTS = {
    "int": "length indexOf lastIndexOf compareTo codePointAt",
    "char": "charAt",
    "boolean": "isEmpty startsWith endsWith contains matches equalsIgnoreCase",
    "String": "substring trim toLowerCase toUpperCase replace replaceAll concat format valueOf join repeat",
    "String[]": "split",
    "byte[]": "getBytes",
    "char[]": "toCharArray",
}
_RESULTS = {
    ("String", method): result for result, methods in _STRING_RESULTS.items() for method in methods.split()
} | {
    **{(builder, "append"): builder for builder in ("StringBuilder", "StringBuffer")},
    **{(text, "length"): "int" for text in ("StringBuilder", "StringBuffer", "CharSequence")},
    **{(text, "charAt"): "char" for text in ("StringBuilder", "StringBuffer", "CharSequence")},
    **{(holder, "size"): "int" for holder in ("Collection", "List", "ArrayList", "Set", "Map", "HashMap")},
    **{(box, "valueOf"): box for box in UNBOXED},
    ("File", "length"): "long",
    ("Files", "size"): "long",
    ("Date", "getTime"): "long",
}
_RESULTS_OF_ANY = {"toString": "String", "hashCode": "int", "equals": "boolean", "getClass": "Class"} | {
    f"{primitive}Value": primitive for primitive in BOXES
}


def result(class_name: str, method: str) -> str | None:
    """The type that a method from outside the source returns, for those that often decide an overload."""
    return _RESULTS.get((class_name, method)) or _RESULTS_OF_ANY.get(method)
