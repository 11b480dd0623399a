/** What `git-chapters hook` prints. */
export interface HookReply {
  /** A warning for the person. */
  systemMessage?: string;
  hookSpecificOutput?: {
    /** The checkpoint or the notice, for the model. */
    additionalContext?: string;
    /** What the model gets instead of a tool's result, in that host's shape. */
    updatedToolOutput?: object;
  };
}
