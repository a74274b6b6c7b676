package ai.linnet;

import java.util.Objects;

/** One turn of a chat. The text of a special token stays text in it. */
public final class Message {
  private final String role, content;

  /** The role is "system", "user" or "assistant". */
  public Message(String role, String content) {
    this.role = Objects.requireNonNull(role, "the role is null");
    this.content = Objects.requireNonNull(content, "the content is null");
  }

  public String role() { return role; }

  public String content() { return content; }
}
