/** Which gateway, and which of its workspaces, a command acts on. */
export interface Target {
  dir?: string;
  data?: string;
  adminUrl?: string;
  workspace?: string;
  /** Sent in place of the admin token. */
  personalToken?: string;
  /** The command needs a person, so a sign-in comes before the admin token. */
  asPerson?: boolean;
}
