import type { Trust } from './trust.js';

export interface CapabilityBinding {
  /** A tool's identity. */
  tool: string;
  /** As declared, so it may be above what the tool's tier can give. */
  ceiling?: Trust;
}

/** One job, and the tools that can do it, most preferred first. */
export interface Capability {
  name: string;
  description: string;
  keywords: string[];
  bindings: CapabilityBinding[];
}
