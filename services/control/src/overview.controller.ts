import { Controller, Get, HttpCode, Inject, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Admin } from '#libs/admin';
import {
  agentNamed,
  agentsOf,
  AgentsQuery,
  connectionNamed,
  connectionsOf,
  keysOf,
  KeysQuery,
  type OverviewDeps,
  RunningSnapshots,
  spendOf,
  SpendQuery,
  toolNamed,
  toolsOf,
  ToolsQuery,
  tryCall,
} from '#libs/overview';
import type { RedisLink } from '#libs/redis';
import { bodyTextOf, DEPS } from '#libs/runtime';
import { type Database, RecentCalls, UsageSums } from '#libs/sql';
import { RedisEdgeAddress, RedisIntrospections } from '#libs/store';
import { WORKSPACE_ROUTE } from './gate.js';
import { checked } from './input.js';

export interface OverviewRouteDeps extends OverviewDeps {
  admin: Admin;
  edgeAddress: RedisEdgeAddress;
}

/** What these routes need that no other does. */
export function overviewDeps(database: Database, link: RedisLink) {
  return {
    recentCalls: new RecentCalls(database),
    usageSums: new UsageSums(database),
    introspections: new RedisIntrospections(link),
    edgeAddress: new RedisEdgeAddress(link),
  };
}

/** The workspace as it runs. None of these changes anything. */
@Controller(WORKSPACE_ROUTE)
export class OverviewController {
  private readonly snapshots: RunningSnapshots;

  constructor(@Inject(DEPS) private readonly deps: OverviewRouteDeps) {
    this.snapshots = new RunningSnapshots(deps.tables.workspaces);
  }

  @Get('gateway')
  async gateway(@Param('ws') ws: string): Promise<object> {
    const { env, snapshotVersion } = await this.deps.admin.workspace(ws);
    return { url: await this.deps.edgeAddress.read(), env, snapshotVersion };
  }

  @Get('connections')
  async connections(@Param('ws') ws: string): Promise<object> {
    return { connections: await connectionsOf(this.deps, await this.running(ws)) };
  }

  @Get('connections/:connection')
  async connection(@Param('ws') ws: string, @Param('connection') name: string): Promise<object> {
    return connectionNamed(this.deps, await this.running(ws), name);
  }

  @Get('tools')
  async tools(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    return toolsOf((await this.running(ws)).snapshot, checked(ToolsQuery, query));
  }

  @Get('tools/:tool')
  async tool(@Param('ws') ws: string, @Param('tool') name: string): Promise<object> {
    return toolNamed((await this.running(ws)).snapshot, name);
  }

  @Post('explain')
  @HttpCode(200)
  async explain(@Param('ws') ws: string, @Req() request: FastifyRequest): Promise<object> {
    return tryCall((await this.running(ws)).snapshot, bodyTextOf(request));
  }

  @Get('agents')
  async agents(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    return agentsOf(this.deps, await this.running(ws), checked(AgentsQuery, query));
  }

  @Get('agents/:agent')
  async agent(@Param('ws') ws: string, @Param('agent') name: string): Promise<object> {
    return agentNamed(this.deps, await this.running(ws), name);
  }

  @Get('keys')
  async keys(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    return keysOf(this.deps, await this.running(ws), checked(KeysQuery, query));
  }

  @Get('spend')
  async spend(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    return spendOf(this.deps, await this.running(ws), checked(SpendQuery, query));
  }

  private async running(ws: string) {
    return this.snapshots.of(await this.deps.admin.workspace(ws));
  }
}
