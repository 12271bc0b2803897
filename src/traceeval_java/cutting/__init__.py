class JavaCutter:
    language = "java"
