// Each client reads a job from standard input and prints what it saw; tests/story.py has both shapes.
import { json } from "node:stream/consumers";

export interface Question {
  base_url: string;
  key: string;
  model: string;
  input: string;
  stream: boolean;
  servers: { server_label: string; server_url?: string; server_description: string; allowed_tools: string[] }[];
}

export interface Reply {
  text: string;
  calls: Record<string, boolean>;
  approved: string[];
}

export interface Errand {
  url: string;
  command: string[];
  calls: { name: string; arguments: Record<string, unknown> }[];
}

export async function run<Job>(work: (job: Job) => Promise<object>): Promise<void> {
  console.log(JSON.stringify(await work((await json(process.stdin)) as Job)));
}
