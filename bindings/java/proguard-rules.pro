# Native code finds these by name.
-keep class ai.linnet.** { *; }
