-- Rotations, and chains that name them or that an agent's owner sets.

create table rotations (
    id bigint generated always as identity primary key,
    name text not null unique check (length(name) between 1 and 40),
    members bigint[] not null check (cardinality(members) between 1 and 25),
    -- The first member's first turn begins then, by the clock on the wall in `time_zone`.
    starts timestamp not null,
    time_zone text not null check (timestamptz '2000-01-01Z' at time zone time_zone > '-infinity'),
    period interval not null check (period > '0'),
    -- Who was last told that they are on call.
    told_id bigint references people
);

-- Where two overlap, the later one counts.
create table overrides (
    id bigint generated always as identity primary key,
    rotation_id bigint not null references rotations on delete cascade,
    person_id bigint not null references people,
    starts_at timestamptz not null,
    ends_at timestamptz not null check (ends_at > starts_at),
    -- The two halves of a swap share it, and are taken back together.
    deal text not null
);
create index on overrides (rotation_id, ends_at);

alter table rotations enable row level security;
alter table overrides enable row level security;
create policy managed on rotations for select to scrubjay_operator using (managing());
create policy nobody on overrides using (false);
grant select on rotations to scrubjay_operator;
create trigger audited after insert or delete or update of members, starts, time_zone, period
on rotations for each row execute function audit_change();
create trigger audited after insert or update or delete on overrides
for each row execute function audit_change();

alter table chain_steps
    add column rotation_id bigint references rotations,
    drop constraint chain_steps_check1,
    add constraint one_addressee check (num_nonnulls(person_id, channel, rotation_id) = 1);

create function is_member(person bigint) returns boolean language sql stable
return exists (select from memberships where person_id = person and membership = 'member');

-- Turns of an hour or more follow the wall clock, so daylight saving moves no hand-over.
create function turn_start(r rotations, turn bigint) returns timestamptz language sql stable
return case when r.period < interval '1 hour'
            then (r.starts at time zone r.time_zone) + turn * r.period
            else (r.starts + turn * r.period) at time zone r.time_zone end;

-- Counted from 0, which also covers the time before the rotation starts.
create function turn_at(r rotations, moment timestamptz) returns bigint language sql stable
return (
    select greatest(0, max(turn))
    from floor(extract(epoch from moment - turn_start(r, 0)) / extract(epoch from r.period)) as guess,
         generate_series(guess::bigint - 2, guess::bigint + 2) as turn
    where turn_start(r, turn) <= moment);

-- Whose duty it is, then who would be asked in their place.
create function line_up(r rotations, moment timestamptz) returns bigint[] language sql stable
return (
    select array(select person_id from overrides
                 where rotation_id = r.id and starts_at <= moment and moment < ends_at
                 order by id desc limit 1) || r.members[place + 1:] || r.members[:place]
    from cast(turn_at(r, moment) % cardinality(r.members) as integer) as place);

-- The person, or if they are away then, their stand-in. Null when nobody covers.
create function on_duty_at(person bigint, moment timestamptz) returns bigint
language plpgsql stable as $$
declare
    candidate people;
begin
    -- Bounded, since two people may name each other.
    for hop in 1..5 loop
        select * into candidate from people where id = person;
        if (candidate.away_until > moment and (candidate.away_from > moment) is not true) is not true then
            return person;
        end if;
        person := candidate.stand_in_id;
    end loop;
    return null;
end $$;

create or replace function on_duty(person bigint) returns bigint language sql stable
return on_duty_at(person, clock());

-- Someone who is away is covered by their stand-in, or else by the next in turn. Null if by nobody.
create function on_call(r rotations, moment timestamptz) returns bigint language plpgsql stable as $$
declare
    person bigint;
begin
    foreach person in array line_up(r, moment) loop
        person := on_duty_at(person, moment);
        if exists (select from memberships where person_id = person and membership <> 'gone') then
            return person;
        end if;
    end loop;
    return null;
end $$;

-- Who is on call from now on, with a row for each change, over one round of turns.
create function shifts(r rotations)
returns table (person_id bigint, starts_at timestamptz, ends_at timestamptz) language sql stable
begin atomic
    with turns as (
        select turn_start(r, now + ahead) as moment
        from turn_at(r, clock()) as now, generate_series(1, cardinality(r.members) + 1) as ahead
    ), edges as (
        select moment from turns
        union select clock()
        union select unnest(array[o.starts_at, o.ends_at]) from overrides as o where rotation_id = r.id
        union select unnest(array[away_from, away_until]) from people where away_until > clock()
    ), duties as (
        select moment, person, lag(person, 1, 0::bigint) over (order by moment) as before
        from edges, on_call(r, moment) as person
        where moment between clock() and (select max(moment) from turns))
    select person, moment, lead(moment) over (order by moment) from duties
    where person is distinct from before order by moment;
end;

-- Whom a step tells at that time. Null for a channel, and when nobody covers.
create function told_by(step chain_steps, moment timestamptz) returns bigint
language plpgsql stable as $$
begin
    if step.rotation_id is null then
        return on_duty_at(step.person_id, moment);
    end if;
    return (select on_call(r, moment) from rotations as r where id = step.rotation_id);
end $$;

-- A rotation counts with all its members, so that a card stays usable after a hand-over.
create function people_in_chain(agent bigint, scope bigint) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select person from chain_of(agent, scope) as step
        left join rotations as r on r.id = rotation_id, unnest(
            case when r.id is null then array[step.person_id]
                 else line_up(r, clock()) || on_call(r, clock()) end) as person
        where person is not null);
end $$;

-- Its owner, its holder, its chain and the admins, and whoever stands in for one of them now.
create or replace function may_act(b blockers, person bigint) returns boolean
language plpgsql stable as $$
declare
    named bigint[];
begin
    if not exists (select from memberships where person_id = person and membership <> 'gone') then
        return false;
    elsif person in (b.owner_id, b.holder_id) then
        return true;
    end if;
    named := array[b.owner_id, b.holder_id] || people_in_chain(b.agent_id, b.scope_id)
             || array(select person_id from admins);
    return (person = any(named)) is true or exists (
        select from people where id = any(named) and is_away(people) and on_duty(id) = person);
end $$;

create function step_name(step chain_steps) returns text language sql stable
return coalesce((select name from people where id = step.person_id),
                (select '@' || name from rotations where id = step.rotation_id),
                step.platform || '#' || step.channel);

-- For each agent, who in its chain can be told now, by routes of the given kinds.
create or replace function chain_reach(working text[])
returns table (agent text, reached text[], unreached text[])
language sql stable security definer set search_path from current
begin atomic
    select agents.name,
           coalesce(array_agg(step order by position) filter (where reachable), '{}'),
           coalesce(array_agg(step order by position) filter (where not reachable), '{}')
    from agents, lateral (
        select position, step_name(c) as step,
               case when channel is null then within_reach(told_by(c, clock()), working)
                    else platform = any(working) and route_works(platform, channel) end as reachable
        from chain_of(agents.id, null) as c) as steps
    where managing() group by agents.name order by agents.name;
end;

-- Tells the person that a shift is theirs. It holds no blocker's words.
create function tell_of_shift(r rotations, person bigint, facts jsonb) returns text language sql
return add_errand(jsonb_build_object(
    'kind', 'on_call', 'to_id', person, 'personal', true,
    'facts', facts || jsonb_build_object(
        'rotation', r.name,
        'time_zone', coalesce((select time_zone from people where id = person), r.time_zone))));

-- Tells whoever has come on call, and sends them what is unresolved, as one digest.
-- It compares who is on call with who was told, so leave and departures need no case of their own.
create function announce_shifts() returns void
language plpgsql security definer set search_path from current as $$
declare
    r rotations;
    person bigint;
    waiting text[];
begin
    for r in select * from rotations order by id for no key update skip locked loop
        person := on_call(r, clock());
        continue when person is not distinct from r.told_id;
        update rotations set told_id = person where id = r.id;
        if person is null then
            perform report_trouble('rotation:' || r.id, format(
                'Nobody is on call for %s: all of its people are away or have left. '
                'Chains pass over it until someone covers.', r.name));
            continue;
        end if;
        perform clear_trouble('rotation:' || r.id, 'Someone is on call again.');
        waiting := array(
            select id from blockers as b where status <> 'resolved' and held is distinct from 'muted'
            and r.id in (select rotation_id from chain_of(b.agent_id, b.scope_id)));
        perform tell_of_shift(r, person, jsonb_build_object(
            'until', (select ends_at from shifts(r) limit 1), 'open', cardinality(waiting)));
        insert into deliveries (blocker_id, person_id, route, address, with_content, digest, due_at)
        select blocker, person, route, address, with_content, true, awake_at(person)
        from unnest(waiting) as blocker,
             (select * from routes where person_id = person order by preference limit 1) as first;
    end loop;
end $$;

create function rotation_named(wanted text) returns rotations language plpgsql as $$
declare
    r rotations;
begin
    select * into r from rotations where name = wanted for no key update;
    if not found then
        perform refuse(404, format('There is no rotation called "%s".', wanted));
    end if;
    return r;
end $$;

-- Its own people arrange cover among themselves.
create function may_cover(r rotations) returns boolean language sql stable
return managing() or (current_person() = any(line_up(r, clock()))) is true;

-- Members of the team see every rotation, and a guest those that they are in.
create function list_rotations() returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    select jsonb_build_object(
        'id', r.id, 'name', r.name, 'time_zone', r.time_zone, 'editable', managing(),
        'may_cover', may_cover(r),
        'period', extract(epoch from r.period), 'turn_began', turn_start(r, turn),
        'members', array(
            select jsonb_build_object('id', member, 'name', name_of(member))
            from unnest(r.members[place + 1:] || r.members[:place]) as member),
        'shifts', array(
            select jsonb_build_object('person', name_of(person_id), 'starts_at', starts_at,
                                      'ends_at', ends_at) from shifts(r)),
        'overrides', array(
            select jsonb_build_object('person', name_of(person_id), 'starts_at', starts_at,
                                      'ends_at', ends_at, 'id', id)
            from overrides where rotation_id = r.id and ends_at > clock() order by starts_at, id))
    from rotations as r, turn_at(r, clock()) as turn,
         cast(turn % cardinality(r.members) as integer) as place
    where is_member(current_person()) or may_cover(r)
    order by r.name;
end;

create function set_rotation(wanted text, chosen bigint[], first timestamptz, zone text,
                             every interval)
returns void language plpgsql security definer set search_path from current as $$
begin
    perform require_admin() where not managing();
    perform refuse(400, format('%s is deactivated, or has left the workspace.', name_of(person_id)))
    from memberships where person_id = any(chosen) and membership = 'gone'
      and not exists (select from rotations where name = wanted and person_id = any(members));
    insert into rotations (name, members, starts, time_zone, period)
    values (wanted, chosen, first at time zone zone, zone, every)
    on conflict (name) do update
    set members = chosen, starts = excluded.starts, time_zone = zone, period = every;
    perform announce_shifts();
end $$;

create function remove_rotation(wanted text) returns void
language plpgsql security definer set search_path from current as $$
declare
    r rotations;
    chains text;
begin
    perform require_admin() where not managing();
    r := rotation_named(wanted);
    select string_agg(distinct coalesce(agents.name, scopes.name, 'default'), ', ') into chains
    from chain_steps left join agents on agents.id = agent_id left join scopes on scopes.id = scope_id
    where rotation_id = r.id;
    if chains is not null then
        perform refuse(409, format('Take @%s out of these chains first: %s.', r.name, chains));
    end if;
    delete from rotations where id = r.id;
    perform clear_trouble('rotation:' || r.id, 'The rotation was removed.');
end $$;

create function rotation_to_cover(wanted text) returns rotations language plpgsql as $$
declare
    r rotations := rotation_named(wanted);
begin
    if not may_cover(r) then
        perform refuse(403, 'Only an admin, or someone in the rotation, may change who covers it.');
    end if;
    return r;
end $$;

create function add_override(r rotations, person bigint, first timestamptz, last timestamptz,
                             in_deal text)
returns void language plpgsql as $$
begin
    first := greatest(first, clock());
    if last <= first then
        perform refuse(400, 'Cover must end after it starts, and in the future.');
    elsif not exists (select from memberships where person_id = person and (
        membership = 'member' or membership = 'guest' and (managing() or person = any(r.members))))
    then
        perform refuse(400, 'Only a member of the team can cover.');
    elsif on_duty_at(person, first) is distinct from person then
        perform refuse(409, format('%s is away then.', name_of(person)));
    end if;
    insert into overrides (rotation_id, person_id, starts_at, ends_at, deal)
    values (r.id, person, first, last, in_deal);
    if first > clock() and person is distinct from current_person() then
        perform tell_of_shift(r, person, jsonb_build_object('from', first, 'until', last));
    end if;
end $$;

-- With no end, it lasts for the rest of the turn in which it starts.
create function cover(wanted text, person bigint, first timestamptz, last timestamptz) returns void
language plpgsql security definer set search_path from current as $$
declare
    r rotations := rotation_to_cover(wanted);
begin
    perform add_override(r, person, first, coalesce(
        last, turn_start(r, turn_at(r, greatest(first, clock())) + 1)), new_id());
    perform announce_shifts();
end $$;

-- With no override named, it takes back all that have not ended.
create function end_cover(wanted text, override bigint) returns void
language plpgsql security definer set search_path from current as $$
declare
    r rotations := rotation_to_cover(wanted);
    o overrides;
begin
    for o in delete from overrides where rotation_id = r.id and ends_at > clock()
        and (override is null or deal = (select deal from overrides where id = override)) returning *
    loop
        perform tell_of_shift(r, o.person_id, jsonb_build_object(
            'from', o.starts_at, 'until', o.ends_at, 'ended', true))
        where o.person_id is distinct from current_person();
    end loop;
    perform announce_shifts();
end $$;

-- The present turn counts, if it is theirs.
create function next_turn_of(r rotations, person bigint) returns bigint language plpgsql stable as $$
declare
    now bigint := turn_at(r, clock());
begin
    for turn in now..now + 2 * cardinality(r.members) loop
        if (line_up(r, greatest(turn_start(r, turn), clock())))[1] = person then
            return turn;
        end if;
    end loop;
    perform refuse(400, format('%s has no turn coming in %s.', name_of(person), r.name));
end $$;

create function swap_turns(wanted text, one bigint, other bigint) returns void
language plpgsql security definer set search_path from current as $$
declare
    r rotations := rotation_to_cover(wanted);
    ones bigint := next_turn_of(r, one);
    others bigint := next_turn_of(r, other);
    deal text := new_id();
begin
    if one = other then
        perform refuse(400, 'A swap takes two different people.');
    end if;
    perform add_override(r, taker, case when turn > 0 then turn_start(r, turn) end,
                         turn_start(r, turn + 1), deal)
    from (values (other, ones), (one, others)) as swapped (taker, turn);
    perform announce_shifts();
end $$;

create or replace function hand_over(leaver bigint, heir bigint) returns void
language plpgsql security definer set search_path from current as $$
declare
    b blockers;
begin
    -- They were made from what the leaver could read.
    delete from kept_replies where agent_id in (select id from agents where owner_id = leaver);
    update agents set owner_id = heir where owner_id = leaver;
    update syncs set owner_id = heir where owner_id = leaver;
    update chain_steps set person_id = heir where person_id = leaver;
    update rotations set members = array_replace(members, leaver, heir) where leaver = any(members);
    update overrides set person_id = heir where person_id = leaver and ends_at > clock();
    update people set stand_in_id = nullif(heir, id) where stand_in_id = leaver;
    for b in
        update blockers set owner_id = case owner_id when leaver then heir else owner_id end,
                            holder_id = coalesce(nullif(holder_id, leaver), heir)
        where status <> 'resolved' and leaver in (owner_id, holder_id) returning *
    loop
        perform redraw(null, b.id);
        -- Someone else who has taken it keeps it.
        if b.holder_id = heir then
            perform climb_unless_muted(b, 0);
        end if;
    end loop;
end $$;

create function may_set_up(agent agents) returns boolean language sql stable
return managing() or (agent.owner_id = current_person()) is true;

-- Whoever may be woken by an agent may see its chain and its heartbeats, and mute it.
create function may_tend(agent agents) returns boolean language sql stable
return may_set_up(agent) or (current_person() = any(people_in_chain(agent.id, null))) is true;

create function tended_agent(wanted text) returns agents language plpgsql stable as $$
declare
    agent agents;
begin
    select * into agent from agents where lower(name) = lower(wanted);
    if not found or not may_tend(agent) then
        perform refuse(404, format('There is no agent called "%s".', wanted)) where managing();
        perform refuse(404, format('You neither own an agent called "%s" nor are in its chain.', wanted));
    end if;
    return agent;
end $$;

create function agent_to_set_up(wanted text) returns agents language plpgsql stable as $$
declare
    agent agents := tended_agent(wanted);
begin
    if not may_set_up(agent) then
        perform refuse(403, format('Only its owner, %s, or an admin may change that for %s.',
                                   name_of(agent.owner_id), agent.name));
    end if;
    return agent;
end $$;

-- With no name, those of every agent that the person tends.
create function agents_chains(wanted text) returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    select jsonb_build_object(
        'agent_id', a.id, 'agent', a.name, 'editable', may_set_up(a),
        'own', exists (select from chain_steps where agent_id = a.id),
        'steps', array(
            select to_jsonb(step) || jsonb_build_object(
                'wait', extract(epoch from wait), 'with_content', with_content is true,
                'name', coalesce(name_of(person_id), step_name(step)),
                'now', name_of(nullif(told_by(step, clock()), person_id)))
            from chain_of(a.id, null) as step order by position))
    from agents as a
    where case when wanted is null then may_tend(a) else a.id = (tended_agent(wanted)).id end
    order by a.name;
end;

-- A chain's people and channels read its blockers, so only an admin adds a guest or a channel.
create function set_agents_chain(wanted text, steps jsonb) returns void
language plpgsql security definer set search_path from current as $$
declare
    agent agents := agent_to_set_up(wanted);
    given chain_steps[] := array(select jsonb_populate_recordset(null::chain_steps, steps));
begin
    perform from agents where id = agent.id for no key update;
    if not managing() and exists (
        select person_id, platform, channel, with_content from unnest(given)
        where rotation_id is null and not is_member(person_id)
        except select person_id, platform, channel, with_content is true from chain_of(agent.id, null))
    then
        perform refuse(403, 'Only an admin may put a guest or a channel in a chain.');
    end if;
    perform refuse(404, 'That rotation has been removed.') from unnest(given)
    where rotation_id not in (select id from rotations) and rotation_id is not null;
    delete from chain_steps where agent_id = agent.id;
    insert into chain_steps
    select agent.id, null, ordinality, person_id, platform, channel, with_content, wait, rotation_id
    from unnest(given) with ordinality;
end $$;

grant execute on function list_rotations, set_rotation, remove_rotation, cover, end_cover,
                          swap_turns, agents_chains, set_agents_chain
to scrubjay_gateway, scrubjay_operator;
grant execute on function announce_shifts to scrubjay_worker;
