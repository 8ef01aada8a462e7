-- An agent asks whether it may make one tool call, and a person in its chain answers on a blocker.

-- It holds no words: the call, as people see it, is its blocker's detail.
create table permissions (
    blocker_id text primary key references blockers on delete cascade,
    agent_id bigint not null references agents,
    job_key text,
    sha256 bytea not null,
    waits_until timestamptz not null,
    allowed boolean,
    heard_at timestamptz
);
create index on permissions (agent_id, sha256);
create index on permissions (agent_id, job_key) where allowed is null;
alter table permissions enable row level security;
create policy nobody on permissions using (false);

-- A call is shown whole.
alter table blockers drop constraint blockers_detail_check, add constraint blockers_detail_check
check (length(detail) <= case when starts_with(key, 'permission:') then 12000 else 4000 end);

create function permission_json(wanted text) returns jsonb language sql stable
return (select jsonb_build_object('allowed', allowed, 'waits_until', waits_until, 'heard_at', heard_at)
        from permissions where blocker_id = wanted);

create or replace function blocker_json(b blockers, content boolean) returns jsonb language sql stable
return jsonb_build_object(
    'id', b.id, 'status', b.status, 'urgent', b.urgent, 'count', b.count, 'due_at', b.due_at,
    'raised_at', b.raised_at, 'resolved_at', b.resolved_at, 'has_lesson', b.lesson_id is not null,
    'agent', (select name from agents where id = b.agent_id),
    'owner', (select name from people where id = b.owner_id),
    'holder', name_of(b.holder_id), 'step', b.step, 'written_down', b.written_down,
    'permission', permission_json(b.id),
    'unreached', array(
        select name_of(person_id) from deliveries where blocker_id = b.id and person_id is not null
        group by person_id having bool_and(status = 'failed') order by min(round), person_id)
) || case when not content then '{}' else jsonb_build_object(
    'summary', b.summary, 'detail', b.detail, 'options', b.options,
    'scope', (select name from scopes where id = b.scope_id),
    'resolved_option', b.resolved_option, 'resolved_note', b.resolved_note,
    'recurred', b.previous_id is not null,
    'last_fix', (select nullif(concat_ws(': ', resolved_option, resolved_note), '')
                 from blockers where id = b.previous_id)) end;

-- Closes a job's unanswered requests, but for those on which it waits beyond `moment`.
create function withdraw_permissions(agent bigint, job text, moment timestamptz, note text)
returns text language sql
begin atomic
    select min(recover(agent, b.key, note))
    from permissions as p join blockers as b on b.id = blocker_id
    where p.agent_id = agent and job_key = job and allowed is null and waits_until <= moment
      and status <> 'resolved';
end;

create or replace function resolve_own(wanted_key text, note text) returns text
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := require_agent();
    words text := case when not buried('blocker', note) then note end;
    withdrawn text := withdraw_permissions(agent, wanted_key, 'infinity', words);
begin
    return coalesce(recover(agent, wanted_key, words), withdrawn);
end $$;

-- Returns the request's blocker, and `waiting`, `allowed` or `denied`. To be told `allowed` is to
-- use it up. An answer keeps for a day, and a denial stands for ten minutes after it is heard.
-- `given` holds a report whose detail is the call, and the `fingerprint` of what that leaves out.
create function ask_permission(scope_name text, given jsonb) returns table (blocker text, answer text)
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := require_agent();
    job text := given ->> 'job_key';
    asked bytea := sha256(convert_to(
        jsonb_build_array(job, given -> 'detail', given -> 'fingerprint')::text, 'utf8'));
    until timestamptz := clock() + interval '1 second' * (given ->> 'wait_seconds')::float8;
    b blockers;
    p permissions;
begin
    perform pg_advisory_xact_lock(hashtext('permission'), hashtext(agent::text));
    -- Held, so that an answer which is being given is either seen whole or not at all.
    for b in select * from blockers
             where id in (select blocker_id from permissions where (agent_id, sha256) = (agent, asked))
               and (resolved_at <= clock() - interval '1 day') is not true
             order by raised_at desc, id for no key update loop
        select * into p from permissions where blocker_id = b.id;
        if b.status <> 'resolved' then
            update permissions set waits_until = greatest(waits_until, until) where blocker_id = b.id;
            update blockers set count = count + 1, repeated_at = clock() where id = b.id;
            perform redraw(null, b.id, '5 seconds');
            return query values (b.id, 'waiting');
            return;
        elsif p.allowed and p.heard_at is null and may_act(b, b.holder_id)
              or not p.allowed and (p.heard_at <= clock() - interval '10 minutes') is not true then
            update permissions set heard_at = clock() where blocker_id = b.id and heard_at is null;
            perform redraw(null, b.id) where p.heard_at is null;
            return query values (b.id, case when p.allowed then 'allowed' else 'denied' end);
            return;
        end if;
    end loop;

    -- Another call gets another card, so that a call never changes under a cursor.
    perform withdraw_permissions(agent, job, clock(), 'The job has since asked for another call.');
    -- The agent never learns the key, so no later report of its own can reword the blocker.
    blocker := raise_blocker(scope_name, jsonb_build_object(
        'key', 'permission:' || new_id() || new_id(), 'summary', given -> 'summary',
        'detail', given -> 'detail', 'urgent', given -> 'urgent',
        'options', array['Allow once', 'Deny']));
    insert into permissions values (blocker, agent, job, asked, until);
    return query values (blocker, 'waiting');
end $$;

-- Only `move_blocker` resolves in a person's name. Whatever they do but allow, is a denial.
create function permission_answered() returns trigger language plpgsql as $$
declare
    allows boolean := new.resolved_option is not distinct from 'Allow once';
    via text;
begin
    update permissions set allowed = allows where blocker_id = new.id;
    if not found then
        return null;
    elsif allows then
        if new.detail is null then
            perform refuse(409, 'The call was erased, so it cannot be allowed.');
        end if;
        via := case when session_user = 'scrubjay_api' then 'link' else deciding_via() end;
    end if;
    insert into audit_log (actor, action, detail)
    values (name_of(new.holder_id), case when allows then 'permission.allowed' else 'permission.denied' end,
            jsonb_strip_nulls(jsonb_build_object('id', new.id, 'via', via)));
    return null;
end $$;
create trigger permission_answered after update of status on blockers for each row
when (old.status <> 'resolved' and new.status = 'resolved' and new.holder_id is not null)
execute function permission_answered();

-- With no blocker named, it acknowledges all that the delivery told of.
create or replace function act_by_link(token text, wanted text, move jsonb) returns void
language plpgsql security definer set search_path from current as $$
declare
    d deliveries := linked_delivery(token);
begin
    if move ->> 'verb' = 'reassign' then
        perform refuse(403, 'A link cannot reassign a blocker.');
    elsif wanted is null then
        perform acknowledge_all(d.id, d.person_id);
    elsif not exists (select from deliveries where d.id in (id, carried_by) and blocker_id = wanted) then
        perform refuse(404, 'This link is not for that blocker.');
    elsif move ->> 'option' is not null
          and not (select shown_in(b, d) from blockers as b where id = wanted) then
        perform refuse(403, 'This link does not show the ways out, so it cannot choose one.');
    else
        perform move_blocker(wanted, d.person_id, move);
    end if;
end $$;

-- A call is JSON, which escapes quotation marks and white space. Null for any other blocker.
create function call_words(b blockers) returns text language sql immutable
return case when starts_with(b.key, 'permission:') then regexp_replace(
    regexp_replace(b.detail, '(?<!\\)\\(?:[nrt]|u00a0)', ' ', 'g'), '\\(.)', '\1', 'g') end;

create or replace function wipe_from_blockers(erased text[]) returns setof text
language plpgsql as $$
declare
    changed text[];
begin
    -- An agent's own report is not silenced for good because an erased page once quoted it.
    insert into tombstones
    select stone('blocker', said) from blockers, unnest(array[summary, detail]) as said
    where holds_words(said, erased) or written_down and repeats(said, erased, 1)
       or said = detail and holds_words(call_words(blockers), erased)
    on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where repeats(summary, erased, case when written_down then 1 else 20 end)));
    with cleared as (
        update blockers
        set detail = case when not repeats(coalesce(call_words(blockers), detail), erased)
                          then detail end,
            -- In place, since buttons already sent point into the list.
            options = array(select case when repeats(way, erased) then '(erased)' else way end
                            from unnest(options) with ordinality as listed (way, place)
                            order by place),
            resolved_option = case when not repeats(resolved_option, erased) then resolved_option end,
            resolved_note = case when not repeats(resolved_note, erased) then resolved_note end
        where exists (select from unnest(options || array[detail, call_words(blockers),
                                                          resolved_option, resolved_note])
                      as said where repeats(said, erased))
        returning id
    ), noted as (
        update blocker_events set note = null where note is not null and repeats(note, erased)
        returning blocker_id)
    select array_agg(id) into changed from (table cleared union table noted) as both_kinds;
    perform redraw(null, id) from blockers where id = any(changed) or previous_id = any(changed);
    return query select copies_sent('{}', changed);
end $$;

grant execute on function ask_permission to scrubjay_api;
