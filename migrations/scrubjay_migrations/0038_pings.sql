-- Heartbeats that keep their schedule, so that a bare URL can beat them.
-- A job's failure and its silence are one blocker, under the key `heartbeat:NAME`.

alter table heartbeats
    -- Null until one that a person has set up is first pinged.
    alter column beat_at drop not null,
    add column cron text,
    add column time_zone text not null default 'UTC',
    add column grace interval,
    add column state text not null default 'up'
        check (state in ('new', 'up', 'running', 'failed', 'silent')),
    add column ping_token text not null unique default new_id() || new_id() || new_id();
-- A guess, until the job's next beat states it.
update heartbeats set grace = greatest('1 minute', least(due_at - beat_at - period, '1 hour'));
alter table heartbeats alter column grace set not null;

-- A beat that waited in a spool neither overrides a newer one nor proves that the job lives now.
-- `given` holds columns of `heartbeats`. The beat of a run that failed resolves nothing.
create function keep_beat(agent bigint, given jsonb) returns heartbeats language plpgsql as $$
declare
    told heartbeats := jsonb_populate_record(null::heartbeats, given);
    was text := (select state from heartbeats where (agent_id, name) = (agent, told.name));
begin
    insert into heartbeats as h (agent_id, name, beat_at, period, due_at, cron, time_zone, grace, state)
    values (agent, told.name, told.beat_at, told.period, told.due_at, told.cron, told.time_zone,
            told.grace, told.state)
    on conflict (agent_id, name) do update
    set beat_at = coalesce(told.beat_at, h.beat_at), period = told.period, due_at = told.due_at,
        cron = told.cron, time_zone = told.time_zone, grace = told.grace,
        state = coalesce(nullif(told.state, 'new'), h.state)
    where (h.beat_at > told.beat_at) is not true;
    if found and told.state = 'up' and told.due_at > clock() then
        perform recover(agent, 'heartbeat:' || told.name, case
            when was = 'silent' then 'The heartbeat came back.' else 'The job''s next run succeeded.' end);
    end if;
    return (select h from heartbeats as h where (agent_id, name) = (agent, told.name));
end $$;

create function heartbeat_json(h heartbeats, with_token boolean) returns jsonb language sql stable
return to_jsonb(h) || jsonb_build_object(
    'agent', (select name from agents where id = h.agent_id),
    'period', extract(epoch from h.period), 'grace', extract(epoch from h.grace),
    'ping_token', case when with_token then h.ping_token end);

drop function beat;
create function beat(given jsonb) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    h heartbeats := keep_beat(require_agent(), given);
begin
    return heartbeat_json(h, true);
end $$;

create function set_heartbeat(wanted text, given jsonb) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    h heartbeats := keep_beat((agent_to_set_up(wanted)).id, given || '{"state": "new", "beat_at": null}');
begin
    perform audit('heartbeat.set', jsonb_build_object('agent_id', h.agent_id, 'name', h.name));
    return heartbeat_json(h, true);
end $$;

-- The URL is shown only to those who could replace it.
create function list_heartbeats() returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    with tended as materialized (
        select id, name, may_set_up(a) as theirs from agents as a
        where id in (select agent_id from heartbeats) and may_tend(a))
    select heartbeat_json(h, theirs) from tended join heartbeats as h on agent_id = id
    order by tended.name, h.name;
end;

-- An agent acts for itself; a person or the operator names the agent.
create function keeper_of_heartbeats(wanted text) returns bigint language sql stable
return case when wanted is null then require_agent() else (agent_to_set_up(wanted)).id end;

create function replace_ping_token(wanted text, heartbeat text) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := keeper_of_heartbeats(wanted);
    h heartbeats;
begin
    update heartbeats set ping_token = default where (agent_id, name) = (agent, heartbeat)
    returning * into h;
    if not found then
        perform refuse(404, 'This agent has no such heartbeat.');
    end if;
    perform audit('heartbeat.new_url', jsonb_build_object('agent_id', agent, 'name', heartbeat));
    return heartbeat_json(h, true);
end $$;

drop function stop_heartbeat, end_heartbeat;
create function stop_heartbeat(wanted text, job text) returns void
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := keeper_of_heartbeats(wanted);
begin
    delete from heartbeats where (agent_id, name) = (agent, job);
    if not found then
        perform refuse(404, 'This agent has no such heartbeat.');
    end if;
    delete from mutes where (agent_id, heartbeat) = (agent, job);
    perform clear_blocker(agent, 'heartbeat:' || job, 'It is no longer expected.');
end $$;

drop policy managed on heartbeats;
revoke select on heartbeats from scrubjay_operator;

create function lock_pinged(token text) returns heartbeats language plpgsql as $$
declare
    h heartbeats;
begin
    select * into h from heartbeats where ping_token = token for no key update;
    if not found then
        perform refuse(404, 'No heartbeat has this URL. It may have been replaced or stopped.');
    end if;
    return h;
end $$;

create function pinged_heartbeat(token text) returns jsonb
language sql security definer set search_path from current
return heartbeat_json(lock_pinged(token), false);

-- A run that has started must end within the grace.
create function ping_start(token text) returns void
language plpgsql security definer set search_path from current as $$
declare
    h heartbeats := lock_pinged(token);
begin
    update heartbeats set state = 'running', due_at = least(due_at, clock() + grace)
    where ping_token = token;
end $$;

-- `status` is the run's exit status, or null for a failure that has none.
create function ping_end(token text, due timestamptz, status integer, output text) returns void
language plpgsql security definer set search_path from current as $$
declare
    h heartbeats := lock_pinged(token);
begin
    perform keep_beat(h.agent_id, to_jsonb(h) || jsonb_build_object(
        'beat_at', greatest(clock(), h.beat_at), 'due_at', due,
        'state', case when status = 0 then 'up' else 'failed' end));
    if status is distinct from 0 then
        perform open_blocker(h.agent_id, null, jsonb_build_object(
            'key', 'heartbeat:' || h.name, 'restate', true,
            'summary', case when status is null then format('The job "%s" reported a failure.', h.name)
                            else format('The job "%s" failed with exit code %s.', h.name, status) end,
            'detail', case when not buried('blocker', output) then output end));
    end if;
end $$;

-- Silence after a failure adds to that blocker, and leaves its words as they are.
create function report_silence(h heartbeats) returns void language plpgsql as $$
declare
    topic text := 'heartbeat:' || h.name;
    unresolved text := (select id from blockers
                        where agent_id = h.agent_id and key = topic and status <> 'resolved');
begin
    perform open_blocker(h.agent_id, null, jsonb_build_object(
        'key', topic,
        'summary', case
            when h.state = 'running' then format('The job "%s" started, and has not finished in time.', h.name)
            when h.beat_at is null then format('The heartbeat "%s" has never come.', h.name)
            else format('The heartbeat "%s" has stopped. The last one came at %s UTC.', h.name,
                        to_char(h.beat_at at time zone 'UTC', 'YYYY-MM-DD HH24:MI')) end,
        'detail', case when unresolved is null then
            'If the job has been retired, say "heartbeats" to the bot and stop it there, '
            'or run `scrubjay heartbeat stop` on the server.' end));
    insert into blocker_events (blocker_id, kind)
    select unresolved, 'silence' where unresolved is not null and h.state <> 'silent';
    -- Looked at again, so that resolving it without reviving the job does not end the matter.
    update heartbeats set state = 'silent', due_at = clock() + greatest(period, interval '1 hour')
    where (agent_id, name) = (h.agent_id, h.name);
end $$;

-- Takes up to `most` due steps and silent heartbeats, and returns how many.
create or replace function escalate_due(most integer) returns integer
language plpgsql security definer set search_path from current as $$
declare
    b blockers;
    silent heartbeats;
    taken integer := 0;
begin
    for silent in select * from heartbeats where due_at <= clock()
                  order by due_at limit most for no key update skip locked loop
        perform report_silence(silent);
        taken := taken + 1;
    end loop;
    for b in select * from blockers where due_at <= clock()
             order by due_at limit most for no key update skip locked loop
        -- When the last step reached nobody, any route of the chain may be the first to recover.
        perform climb_unless_muted(b, case when b.status = 'open' and b.held is null and heard(b)
                                           then b.step + 1 else 0 end);
        taken := taken + 1;
    end loop;
    return taken;
end $$;

grant execute on function beat, pinged_heartbeat, ping_start, ping_end to scrubjay_api;
grant execute on function set_heartbeat, list_heartbeats to scrubjay_gateway, scrubjay_operator;
grant execute on function replace_ping_token, stop_heartbeat
to scrubjay_api, scrubjay_gateway, scrubjay_operator;
