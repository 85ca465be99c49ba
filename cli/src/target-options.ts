/** Which gateway, and which of its workspaces, a command acts on. */
export interface Target {
  dir?: string;
  data?: string;
  adminUrl?: string;
  workspace?: string;
  /** Sent in place of the admin token. */
  personalToken?: string;
}
