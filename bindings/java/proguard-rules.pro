# Native code finds these by name.
-keep class ai.linnet.Native { *; }
-keep class ai.linnet.Tensor { static ai.linnet.Tensor *(...); }
-keep class ai.linnet.Answer { <init>(...); }
-keep class ai.linnet.LinnetException { <init>(...); }
-keep class ai.linnet.Segment { <init>(...); }
-keep class ai.linnet.ValueInfo { <init>(...); }
